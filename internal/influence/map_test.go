package influence

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// encode lays out runs, given as (first, length), and weights.
func encode(runs [][2]int, weights ...uint16) Map {
	m := binary.LittleEndian.AppendUint32(nil, uint32(len(runs)))
	for _, run := range runs {
		m = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(m, uint32(run[0])), uint16(run[1]))
	}
	for _, w := range weights {
		m = binary.LittleEndian.AppendUint16(m, w)
	}
	return m
}

// checkReaders holds every way of reading a valid map to its runs.
func checkReaders(t *testing.T, m Map, numNodes int, scale int64) {
	t.Helper()
	want, wantDirty := make([]int64, numNodes), make([]bool, numNodes>>ChunkShift+1)
	var nodes []graph.NodeID
	var values []float64
	for run := range m.Runs() {
		for i := range run.Len() {
			n := int(run.First) + i
			want[n], wantDirty[n>>ChunkShift] = scale*int64(run.Weight(i)), true
		}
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
	for name, add := range map[string]func([]int64, int64, []bool){"AddTo": m.AddTo, "the portable AddTo": m.AddPortably} {
		// The sums start at 7 and have guards on both sides.
		room, dirty := slices.Repeat([]int64{7}, numNodes+16), make([]bool, len(wantDirty))
		add(room[8:8+numNodes], scale, dirty)
		for i, got := range room {
			if n := i - 8; n >= 0 && n < numNodes {
				got -= want[n]
			}
			if got != 7 {
				t.Fatalf("%s is wrong by %d at node %d", name, got-7, i-8)
			}
		}
		if !slices.Equal(dirty, wantDirty) {
			t.Fatalf("%s marks %v, want %v", name, dirty, wantDirty)
		}
	}
}

func TestAddToEqualsThePortableVersion(t *testing.T) {
	for seed := range trials(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var runs [][2]int
		var weights []uint16
		end := 0
		for range rng.IntN(8) {
			run := [2]int{end + rng.IntN(3)*rng.IntN(300), 1 + rng.IntN([]int{5, 40, 3500}[rng.IntN(3)])}
			runs, end = append(runs, run), run[0]+run[1]
			for range run[1] {
				weights = append(weights, uint16(min(rng.IntN(WeightOne+2000), WeightOne)))
			}
		}
		m, numNodes := encode(runs, weights...), max(1, end+rng.IntN(2))
		if err := m.Check(numNodes); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		checkReaders(t, m, numNodes, []int64{1, -256, math.MaxInt32, math.MinInt32, int64(rng.Int32())}[seed%5])
	}
}

func TestCheckRefusesBrokenMaps(t *testing.T) {
	good := encode([][2]int{{2, 1}, {8, 2}}, 1, 2, 3)
	for name, m := range map[string]Map{
		"no count":       good[:3],
		"no runs":        good[:9],
		"a weight short": good[:len(good)-2],
		"a byte over":    append(slices.Clone(good), 0),
		"a huge count":   {255, 255, 255, 255, 0, 0},
		"past the level": encode([][2]int{{9, 2}}, 1, 1),
		"wrapping round": encode([][2]int{{math.MaxInt32, 2}}, 1, 1),
		"overlapping":    encode([][2]int{{2, 2}, {3, 1}}, 1, 1, 1),
		"an empty run":   encode([][2]int{{2, 0}}),
		"a weight above": encode([][2]int{{2, 1}}, WeightOne+1),
	} {
		if m.Check(10) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if err := good.Check(10); err != nil {
		t.Error(err)
	}
}

// A run cannot be longer than its 16-bit length.
func TestBuilderSplitsLongRuns(t *testing.T) {
	const numNodes = 140_001
	var reached Reached
	for n := range graph.NodeID(numNodes) {
		reached.Nodes, reached.Distances = append(reached.Nodes, n), append(reached.Distances, 1)
	}
	m := Map(new(builder).appendMap(nil, &reached, &Emission{Range: 2}, numNodes))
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
	f.Add([]byte(encode([][2]int{{2, 1}, {1020, 6}}, 1, 2, 3, 4, 5, 6, WeightOne)))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := Map(data); m.Check(1100) == nil {
			checkReaders(t, m, 1100, -3)
		}
	})
}
