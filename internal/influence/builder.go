package influence

import (
	"encoding/binary"
	"math"
)

// maxBridge is the longest gap between nodes that a run spans with zero weights.
const maxBridge = 6

// A builder lays out a Map.
type builder struct {
	runs, weights []byte
}

// appendMap appends the Map that weighs the reached nodes by e's curve.
func (b *builder) appendMap(dst []byte, reached *Reached, e *Emission) []byte {
	le := binary.LittleEndian
	runs, weights := b.runs[:0], b.weights[:0]
	first, end := 0, 0 // of the open run, if they differ
	closeRun := func() {
		if end > first {
			runs = le.AppendUint16(le.AppendUint32(runs, uint32(first)), uint16(end-first))
		}
	}
	for i, node := range reached.Nodes {
		x := float64(reached.Distances[i]) / e.Range
		if x > 1 {
			x = 1
		}
		weight := uint16(float64(e.Curve.At(x)*WeightOne) + 0.5)
		if weight == 0 {
			continue
		}
		n := int(node)
		if end == first || n-end > maxBridge || n-first >= math.MaxUint16 {
			closeRun()
			first, end = n, n
		}
		for ; end < n; end++ {
			weights = append(weights, 0, 0)
		}
		weights = le.AppendUint16(weights, weight)
		end++
	}
	closeRun()
	b.runs, b.weights = runs, weights
	dst = le.AppendUint32(dst, uint32(len(runs)/runBytes))
	return append(append(dst, runs...), weights...)
}
