package influence

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ChunkShift says how finely AddTo reports what it changed: by chunks of
// 1<<ChunkShift nodes.
const ChunkShift = 10

// A Map is one agent's weights of one kind, in the form in which it is sent,
// cached and added. It is little-endian:
//
//	u32 R                        the number of runs
//	R x {u32 first, u16 length}  runs of consecutive nodes, ascending and apart
//	u16 ...                      their weights, run after run, up to WeightOne
//
// A run may hold zero weights, to bridge a short gap. A Map of no bytes is
// empty, like one of no runs. All methods but Check assume a Map that came
// from a Propagator or passed Check.
type Map []byte

const (
	countBytes  = 4
	runBytes    = 6
	weightBytes = 2
)

// A Run is a stretch of consecutive nodes in a Map.
type Run struct {
	First   graph.NodeID
	weights []byte
}

// Len returns the number of nodes in the run.
func (r Run) Len() int { return len(r.weights) / weightBytes }

// Weight returns the weight of node First+i.
func (r Run) Weight(i int) uint16 { return binary.LittleEndian.Uint16(r.weights[i*weightBytes:]) }

// split returns the run headers and the weights.
func (m Map) split() (runs, weights []byte) {
	if len(m) == 0 {
		return nil, nil
	}
	end := countBytes + runBytes*int(binary.LittleEndian.Uint32(m))
	return m[countBytes:end], m[end:]
}

func runAt(runs []byte) (first, length int) {
	return int(binary.LittleEndian.Uint32(runs)), int(binary.LittleEndian.Uint16(runs[4:]))
}

// Check reports whether m is well formed for a level of numNodes nodes.
func (m Map) Check(numNodes int) error {
	if len(m) == 0 {
		return nil
	}
	if len(m) < countBytes || int64(binary.LittleEndian.Uint32(m)) > int64(len(m)-countBytes)/runBytes {
		return errors.New("the map is cut short")
	}
	runs, weights := m.split()
	end, total := 0, 0
	for ; len(runs) > 0; runs = runs[runBytes:] {
		first, length := runAt(runs)
		switch {
		case length == 0 || first < end:
			return fmt.Errorf("the map's run at node %d is empty or out of order", first)
		case first > numNodes-length:
			return fmt.Errorf("the map has a run of %d at node %d, and the level has %d nodes", length, first, numNodes)
		}
		end, total = first+length, total+length
	}
	if len(weights) != total*weightBytes {
		return fmt.Errorf("the map has %d bytes of weights for %d nodes", len(weights), total)
	}
	for ; len(weights) >= weightBytes; weights = weights[weightBytes:] {
		if w := binary.LittleEndian.Uint16(weights); w > WeightOne {
			return fmt.Errorf("the map has a weight of %d; the most is %d", w, WeightOne)
		}
	}
	return nil
}

// Runs yields the runs in ascending order.
func (m Map) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		runs, weights := m.split()
		for ; len(runs) > 0; runs = runs[runBytes:] {
			first, length := runAt(runs)
			if !yield(Run{First: graph.NodeID(first), weights: weights[:length*weightBytes]}) {
				return
			}
			weights = weights[length*weightBytes:]
		}
	}
}

// All yields the nodes that have a weight above zero, in ascending order.
func (m Map) All() iter.Seq2[graph.NodeID, uint16] {
	return func(yield func(graph.NodeID, uint16) bool) {
		for run := range m.Runs() {
			for i := range run.Len() {
				if w := run.Weight(i); w != 0 && !yield(run.First+graph.NodeID(i), w) {
					return
				}
			}
		}
	}
}

// At returns the weight of one node.
func (m Map) At(n graph.NodeID) uint16 {
	for run := range m.Runs() {
		if n < run.First {
			break
		}
		if i := int(n - run.First); i < run.Len() {
			return run.Weight(i)
		}
	}
	return 0
}

// AddValues adds weight times scale to dst[i] for each nodes[i]. It is fastest
// if the nodes ascend.
func (m Map) AddValues(dst []float64, nodes []graph.NodeID, scale float64) {
	allRuns, allWeights := m.split()
	runs, weights := allRuns, allWeights
	for i, n := range nodes {
		if i > 0 && n < nodes[i-1] {
			runs, weights = allRuns, allWeights
		}
		for len(runs) > 0 {
			first, length := runAt(runs)
			if at := int(n) - first; at < length {
				if at >= 0 {
					dst[i] += float64(scale * float64(binary.LittleEndian.Uint16(weights[at*weightBytes:])))
				}
				break
			}
			runs, weights = runs[runBytes:], weights[length*weightBytes:]
		}
	}
}
