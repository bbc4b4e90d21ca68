package graph

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestVectorisedPointTestsEqualPlainOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	k := locator{perUnit: 1, packed: make([]packedCell, 200)}
	for c := range k.packed {
		edges := make([]Edge, 3+c%7)
		radius, turn := []float64{40, cellQuanta / 2}[c%2], rng.Float64()
		for i := range edges {
			sin, cos := math.Sincos(turn + 2*math.Pi*(float64(i)+0.8*rng.Float64())/float64(len(edges)))
			edges[i] = Edge{A: Vec{X: radius * cos, Z: radius * sin}, Node: NodeID(10*c + i)}
		}
		if outline := k.packOutline(&k.packed[c], edges); outline != nil {
			k.packed[c].edges[0].node, k.overflow = NodeID(len(k.overflow)), append(k.overflow, outline...)
		}
	}
	type outcome struct {
		result       testResult
		long, noNode bool
	}
	seen := map[outcome]bool{}
	tests := make([]pointTest, 20_000)
	for i := range tests {
		spread := []int{30, 5000, maxQuanta}[rng.IntN(3)]
		tests[i] = pointTest{
			x: int16(rng.IntN(2*spread) - spread), z: int16(rng.IntN(2*spread) - spread),
			margin: []int16{6, 900, maxQuanta}[rng.IntN(3)], cell: CellID(rng.IntN(len(k.packed))), result: testPending,
		}
		tests[i].packed = &k.packed[tests[i].cell]
	}
	l := &Level{locator: k}
	k.runTests(l, tests)
	for _, got := range tests {
		want := got
		edges := l.packedOutline(got.cell)
		if want.run(edges); got != want {
			t.Fatalf("against %v: got %+v, want %+v", edges, got, want)
		}
		seen[outcome{got.result, len(edges) > inlineEdges, got.node == NoNode}] = true
	}
	if len(seen) != 8 {
		t.Errorf("the tests did not meet every case: %v", seen)
	}
}
