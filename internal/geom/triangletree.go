package geom

import "math"

// A TriangleTree is a bounding volume hierarchy (BVH) for casting rays at triangles. Triangles differ
// too much in size for a [BoxTree], so it is split by the surface area heuristic. The zero value is empty.
type TriangleTree struct {
	triangles [][3]Vec  // as they were given
	order     []uint32  // indices of triangles, leaf after leaf
	nodes     []bvhNode // the root first; none if there are no triangles
}

// A bvhNode is a leaf over order[first:first+count], or if count is 0 the parent of nodes first
// and first+1.
type bvhNode struct {
	box          Box
	first, count uint32
	axis         uint32 // of a parent: its first child is the lower one along this axis
}

const (
	leafTriangles = 4
	bvhBins       = 12
	// bvhDepth bounds the depth of the tree. A node at that depth is a leaf, however large.
	bvhDepth = 60
)

// A bvhItem is a triangle while the tree is being built.
type bvhItem struct {
	box   Box
	index uint32
}

// middle returns twice the centre of the item along an axis.
func (it *bvhItem) middle(axis uint32) float64 {
	switch axis {
	case 0:
		return it.box.Min.X + it.box.Max.X
	case 1:
		return it.box.Min.Y + it.box.Max.Y
	}
	return it.box.Min.Z + it.box.Max.Z
}

// NewTriangleTree returns the tree over some triangles, and keeps the slice.
func NewTriangleTree(triangles [][3]Vec) TriangleTree {
	if len(triangles) == 0 {
		return TriangleTree{}
	}
	items := make([]bvhItem, len(triangles))
	for i := range triangles {
		items[i] = bvhItem{BoxOf(triangles[i][:]...), uint32(i)}
	}
	t := TriangleTree{triangles: triangles, order: make([]uint32, len(items)), nodes: make([]bvhNode, 1, len(items))}
	t.build(0, items, 0, 0)
	for i := range items {
		t.order[i] = items[i].index
	}
	return t
}

// Triangles returns the triangles that the tree was made of.
func (t *TriangleTree) Triangles() [][3]Vec { return t.triangles }

// build makes a node over items, which start at place first of the order.
func (t *TriangleTree) build(node uint32, items []bvhItem, first uint32, depth int) {
	low, axis := 0, uint32(0)
	if len(items) > leafTriangles && depth < bvhDepth {
		low, axis = partition(items)
	}
	if low == 0 {
		box := EmptyBox
		for i := range items {
			box.Merge(&items[i].box)
		}
		// The padding keeps rounding from losing a ray that grazes a triangle in the box's face.
		const pad = 1e-6
		t.nodes[node] = bvhNode{box: box.Grown(pad, pad), first: first, count: uint32(len(items))}
		return
	}
	child := uint32(len(t.nodes))
	t.nodes = append(t.nodes, bvhNode{}, bvhNode{})
	t.build(child, items[:low], first, depth+1)
	t.build(child+1, items[low:], first+uint32(low), depth+1)
	box := t.nodes[child].box
	box.Merge(&t.nodes[child+1].box)
	t.nodes[node] = bvhNode{box: box, first: child, axis: axis}
}

// partition divides items across their longest axis where the surface area heuristic is least,
// and returns how many are on the low side: 0 if they all have one centre.
func partition(items []bvhItem) (low int, axis uint32) {
	centres := EmptyBox
	for i := range items {
		centres.Include(items[i].box.Min.Add(items[i].box.Max))
	}
	size := centres.Max.Sub(centres.Min)
	start, extent := centres.Min.X, size.X
	if size.Y > extent {
		axis, start, extent = 1, centres.Min.Y, size.Y
	}
	if size.Z > extent {
		axis, start, extent = 2, centres.Min.Z, size.Z
	}
	if extent < 1e-9 {
		return 0, 0
	}
	scale := bvhBins / extent
	binOf := func(it *bvhItem) int { return min(int((it.middle(axis)-start)*scale), bvhBins-1) }

	var boxes [bvhBins]Box
	var counts [bvhBins]int
	for i := range boxes {
		boxes[i] = EmptyBox
	}
	for i := range items {
		bin := binOf(&items[i])
		boxes[bin].Merge(&items[i].box)
		counts[bin]++
	}
	// The first and last bins are never empty, so every division has items on both sides.
	var highCost [bvhBins]float64
	box, count := EmptyBox, 0
	for bin := bvhBins - 1; bin > 0; bin-- {
		box.Merge(&boxes[bin])
		count += counts[bin]
		highCost[bin] = surface(&box) * float64(count)
	}
	best, bestCost := 1, math.Inf(1)
	box, count = EmptyBox, 0
	for bin := 1; bin < bvhBins; bin++ {
		box.Merge(&boxes[bin-1])
		count += counts[bin-1]
		if cost := float64(surface(&box)*float64(count)) + highCost[bin]; cost < bestCost {
			best, bestCost = bin, cost
		}
	}
	for i := range items {
		if binOf(&items[i]) < best {
			items[i], items[low] = items[low], items[i]
			low++
		}
	}
	return low, axis
}

// surface returns half the area of the box's faces.
func surface(b *Box) float64 {
	s := b.Max.Sub(b.Min)
	return s.Dot(Vec{X: s.Y, Y: s.Z, Z: s.X})
}

// AppendOverlapping appends the indices of the triangles whose bounds overlap b.
func (t *TriangleTree) AppendOverlapping(dst []int, b Box) []int {
	if len(t.nodes) == 0 {
		return dst
	}
	return t.appendIn(dst, 0, &b)
}

func (t *TriangleTree) appendIn(dst []int, node uint32, b *Box) []int {
	n := &t.nodes[node]
	if !n.box.Overlaps(*b) {
		return dst
	}
	if n.count == 0 {
		return t.appendIn(t.appendIn(dst, n.first, b), n.first+1, b)
	}
	for _, i := range t.order[n.first : n.first+n.count] {
		if BoxOf(t.triangles[i][:]...).Overlaps(*b) {
			dst = append(dst, int(i))
		}
	}
	return dst
}
