package influence

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// encode lays out blocks, each given as its number and then its leading weights.
func encode(blocks ...[]int) Map {
	var m Map
	for _, t := range blocks {
		m = append(m, byte(t[0]), byte(t[0]>>8), byte(t[0]>>16))
		for _, w := range slices.Concat(t[1:], make([]int, blockNodes))[:blockNodes] {
			m = binary.LittleEndian.AppendUint16(m, uint16(w))
		}
	}
	return m
}

// checkReaders holds every way of reading a valid map to its bytes.
func checkReaders(t *testing.T, m Map, numNodes int, scale int64) {
	t.Helper()
	wantDirty := make([]bool, numNodes>>ChunkShift+1)
	numNodes = len(wantDirty) << ChunkShift
	want, listed := make([]int64, numNodes), make([]int64, numNodes)
	var nodes []graph.NodeID
	var values []float64
	for block := range slices.Chunk(m, 19) {
		for i := range 8 {
			n := 8*(int(block[0])+int(block[1])<<8+int(block[2])<<16) + i
			want[n], wantDirty[n>>ChunkShift] = scale*int64(binary.LittleEndian.Uint16(block[3+2*i:])), true
		}
	}
	for n, weight := range m.All() {
		listed[n] = scale * int64(weight)
	}
	if !slices.Equal(listed, want) {
		t.Fatal("All lists other weights")
	}
	for i := range 200 {
		n := graph.NodeID(i * 97 % numNodes)
		nodes, values = append(nodes, n), append(values, 0)
		if got := scale * int64(m.At(n)); got != want[n] {
			t.Fatalf("At(%d) gives %d, want %d", n, got, want[n])
		}
	}
	m.AddValues(values, nodes, float64(scale))
	for i, n := range nodes {
		if values[i] != float64(want[n]) {
			t.Fatalf("AddValues gives %v at node %d, want %d", values[i], n, want[n])
		}
	}
	var sums Sums
	sums.Add(m, int32(scale))
	sums.Add(m, int32(scale))
	for chunk, touched := range wantDirty {
		page := sums.Take(chunk)
		if touched != (page != nil) || touched != slices.Contains(sums.Touched(), int32(chunk)) {
			t.Fatalf("chunk %d is touched: %v; has a page: %v", chunk, touched, page != nil)
		}
		for i := 0; touched && i < len(page); i++ {
			if n := chunk<<ChunkShift + i; page[i] != 2*want[n] {
				t.Fatalf("the sum at node %d is %d, want %d", n, page[i], 2*want[n])
			}
		}
	}
}

func TestEveryReaderGivesAMapsWeights(t *testing.T) { testenv.EachProcessor(t, checkRandomMaps) }

func checkRandomMaps(t *testing.T) {
	for seed := range testenv.Seeds(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var blocks [][]int
		end := 0
		for range rng.IntN(300) {
			block := []int{end + rng.IntN(20)/19*rng.IntN(300)}
			for range blockNodes {
				block = append(block, min(max(rng.IntN(WeightOne+4000)-2000, 0), WeightOne))
			}
			blocks, end = append(blocks, block), block[0]+1
		}
		m, numNodes := encode(blocks...), max(1, end*blockNodes+rng.IntN(2))
		if err := m.Check(numNodes); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		checkReaders(t, m, numNodes, []int64{1, -256, math.MaxInt32, math.MinInt32, int64(rng.Int32())}[seed%5])
	}
}

func TestCheckRefusesBrokenMaps(t *testing.T) {
	good := encode([]int{0, 0, 0, 1}, []int{1, 2, 3})
	for name, m := range map[string]Map{
		"half a number":       good[:2],
		"a weight short":      good[:len(good)-2],
		"a byte over":         append(slices.Clone(good), 0),
		"a block past":        encode([]int{2}),
		"the last block":      encode([]int{numberMask, 1}),
		"a node past":         encode([]int{1, 0, 0, 1}),
		"a block twice":       encode([]int{0, 1}, []int{0, 1}),
		"blocks out of order": encode([]int{1, 1}, []int{0, 1}),
		"a weight above":      encode([]int{0, WeightOne + 1}),
	} {
		if m.Check(10) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if err := good.Check(10); err != nil {
		t.Error(err)
	}
}

func TestAMapCanNumberMoreBlocksThanTwoBytesDo(t *testing.T) {
	const numNodes = blockNodes<<16 + 11
	var reached Reached
	for n := range graph.NodeID(numNodes) {
		reached.Nodes, reached.Distances = append(reached.Nodes, n), append(reached.Distances, 1)
	}
	m := Map(appendMap(nil, &reached, &Emission{Range: 2}))
	if err := m.Check(numNodes); err != nil {
		t.Fatal(err)
	}
	count := 0
	for n, weight := range m.All() {
		if int(n) != count || weight != WeightOne/2 {
			t.Fatalf("entry %d is node %d with weight %d", count, n, weight)
		}
		count++
	}
	if count != numNodes {
		t.Errorf("the map has %d nodes", count)
	}
}

func FuzzMapCheck(f *testing.F) {
	f.Add([]byte(encode([]int{0, 1, 2}, []int{127, 3, 4, 5, 6, WeightOne}, []int{137, 1})))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := Map(data); m.Check(1100) == nil {
			checkReaders(t, m, 1100, -3)
		}
	})
}
