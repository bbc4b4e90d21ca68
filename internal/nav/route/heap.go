package route

import "math"

// A heap orders vertices by cost and then by number. An entry is the bits of a float32, which
// sort as the number does when it is not negative, above the vertex.
type heap []uint64

func (h *heap) push(cost float64, v int32) {
	entry := uint64(math.Float32bits(float32(clamp(cost, 0, math.MaxFloat32))))<<32 | uint64(v)
	*h = append(*h, entry)
	h.rise(len(*h)-1, entry)
}

// least returns the lowest cost. The heap must not be empty.
func (h heap) least() float64 { return float64(math.Float32frombits(uint32(h[0] >> 32))) }

func (h heap) rise(i int, entry uint64) {
	for i > 0 && h[(i-1)/2] > entry {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = entry
}

// pop sinks the hole at the top all the way, which takes no branch that is hard to predict,
// and lets the last entry rise from there.
func (h *heap) pop() int32 {
	all := *h
	top, n := all[0], len(all)-1
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		child += int((all[child+1] - all[child]) >> 63)
		all[i] = all[child]
		i = child
	}
	all.rise(i, all[n])
	*h = all[:n]
	return int32(uint32(top))
}
