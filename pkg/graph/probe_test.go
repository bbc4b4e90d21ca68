package graph

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestProbingTogetherEqualsProbingEachPlainly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	k := locator{perUnit: 1, sketches: make([]sketch, 200)}
	for c := range k.sketches {
		edges := make([]Edge, 3+c%7)
		radius, turn := []float64{40, cellQuanta / 2}[c%2], rng.Float64()
		for i := range edges {
			sin, cos := math.Sincos(turn + 2*math.Pi*(float64(i)+0.8*rng.Float64())/float64(len(edges)))
			edges[i] = Edge{A: Vec{X: radius * cos, Z: radius * sin}, Node: NodeID(10*c + i)}
		}
		k.trace(&k.sketches[c], edges)
	}
	type outcome struct {
		found        finding
		long, noNode bool
	}
	seen := map[outcome]bool{}
	probes := make([]probe, 20_000)
	for i := range probes {
		spread := []int{30, 5000, maxQuanta}[rng.IntN(3)]
		probes[i] = probe{
			x: int16(rng.IntN(2*spread) - spread), z: int16(rng.IntN(2*spread) - spread),
			margin: []int16{6, 900, maxQuanta}[rng.IntN(3)], cell: CellID(rng.IntN(len(k.sketches))), found: pending,
		}
	}
	k.probeAll(probes)
	for _, got := range probes {
		want := got
		edges := k.outline(&k.sketches[got.cell])
		if want.answer(edges); got != want {
			t.Fatalf("against %v: got %+v, want %+v", edges, got, want)
		}
		seen[outcome{got.found, len(edges) > sketchEdges, got.node == NoNode}] = true
	}
	if len(seen) != 8 {
		t.Errorf("the probes did not meet every case: %v", seen)
	}
}
