package influence

import (
	"encoding/binary"
	"math"
	"slices"
)

// Runs are made of whole blocks of nodes, so that AddTo works in whole vectors.
// That costs a twelfth more bytes, and makes AVX2 as fast as masked AVX-512.
const (
	blockNodes = 4
	// maxBridge is the longest gap between blocks that a run spans with zeros.
	maxBridge = 4
)

// A builder lays out a Map.
type builder struct {
	runs, weights []byte
	values        []uint16
}

// weigh sets b.values to the weights of the distances.
func (b *builder) weigh(distances []float32, e *Emission) {
	b.values = slices.Grow(b.values[:0], len(distances))[:len(distances)]
	perRange := 1 / e.Range
	for i, distance := range distances {
		x := float64(float64(distance) * perRange)
		if x > 1 {
			x = 1 // a distance can round up
		}
		b.values[i] = uint16(float64(e.Curve.At(x)*WeightOne) + 0.5)
	}
}

// appendMap appends the Map that weighs the reached nodes by e's curve.
func (b *builder) appendMap(dst []byte, reached *Reached, e *Emission, numNodes int) []byte {
	le := binary.LittleEndian
	b.weigh(reached.Distances, e)
	// A node needs at most its block and the bridge to it.
	room := len(reached.Nodes) * (blockNodes + maxBridge) * weightBytes
	if len(b.weights) < room {
		b.weights = make([]byte, 2*room)
	}
	runs, weights := b.runs[:0], b.weights
	first, end, done := 0, 0, 0 // the open run, and the nodes in those before it
	closeRun := func() {
		if length := min(end, numNodes) - first; length > 0 {
			runs = le.AppendUint16(le.AppendUint32(runs, uint32(first)), uint16(length))
			done += length
		}
	}
	for i, weight := range b.values {
		if weight == 0 {
			continue
		}
		n := int(reached.Nodes[i])
		block := n &^ (blockNodes - 1)
		if block-end > maxBridge || end == 0 || block+blockNodes-first > math.MaxUint16 {
			closeRun()
			first = block
		}
		end = block + blockNodes
		le.PutUint16(weights[(done+n-first)*weightBytes:], weight)
	}
	closeRun()
	b.runs, weights = runs, weights[:done*weightBytes]
	dst = append(append(le.AppendUint32(dst, uint32(len(runs)/runBytes)), runs...), weights...)
	clear(weights)
	return dst
}
