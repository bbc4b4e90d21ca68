package geom

import "slices"

// HilbertOrder returns the indices of points in their order along a Hilbert curve over the plan.
// Points at one place on the curve keep their order.
func HilbertOrder(points []Vec) []uint32 {
	b := BoxOf(points...)
	extent := max(b.Max.X-b.Min.X, b.Max.Z-b.Min.Z, 1e-9)
	keys := make([]uint64, len(points))
	for i, p := range points {
		x, z := (p.X-b.Min.X)/extent*0xffff, (p.Z-b.Min.Z)/extent*0xffff
		keys[i] = uint64(hilbert(uint32(x), uint32(z)))<<32 | uint64(i)
	}
	slices.Sort(keys)
	order := make([]uint32, len(points))
	for i, key := range keys {
		order[i] = uint32(key)
	}
	return order
}

// hilbert returns the place of (x, z) on the curve through a square of side 65,536.
func hilbert(x, z uint32) uint32 {
	var place uint32
	for bit := 15; bit >= 0; bit-- {
		right, far := x>>bit&1, z>>bit&1
		place = place<<2 | (3*right ^ far)
		// In the two near quadrants the curve is reflected about a diagonal.
		near := far - 1
		flip := near & -right
		x, z = x^flip, z^flip
		swap := (x ^ z) & near
		x, z = x^swap, z^swap
	}
	return place
}
