package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A heap orders labels by cost and then by number. An entry is the bits of a float32, which
// sort as the number does when it is not negative, above the label.
type heap []uint64

func heapEntry(cost float64, label int32) uint64 {
	return uint64(math.Float32bits(float32(geom.Clamp(cost, 0, math.MaxFloat32))))<<32 | uint64(label)
}

func (h *heap) push(cost float64, label int32) {
	entry := heapEntry(cost, label)
	*h = append(*h, entry)
	h.rise(len(*h)-1, entry)
}

// least returns the lowest cost, and top its label. The heap must not be empty.
func (h heap) least() float64 { return float64(math.Float32frombits(uint32(h[0] >> 32))) }

func (h heap) top() int32 { return int32(uint32(h[0])) }

func (h heap) rise(i int, entry uint64) {
	for i > 0 {
		parent := (i - 1) >> 1
		if h[parent] <= entry {
			break
		}
		h[i], i = h[parent], parent
	}
	h[i] = entry
}

// replaceTop sinks the hole at the top all the way, which takes no branch that is hard to predict,
// and lets an entry rise from there.
func (h heap) replaceTop(entry uint64) {
	i := 0
	for child := 1; child+1 < len(h); child = 2*i + 1 {
		child += int((h[child+1] - h[child]) >> 63)
		h[i], i = h[child], child
	}
	if last := len(h) - 1; 2*i+1 == last {
		h[i], i = h[last], last
	}
	h.rise(i, entry)
}

func (h *heap) pop() int32 {
	all := *h
	top, n := all.top(), len(all)-1
	if *h = all[:n]; n > 0 {
		h.replaceTop(all[n])
	}
	return top
}
