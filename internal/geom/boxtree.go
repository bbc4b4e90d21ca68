package geom

// A BoxTree is a packed R-tree: it finds boxes by place. Each box of a tier bounds treeFanOut
// consecutive boxes of the tier below, so it is only quick when consecutive leaves are near each
// other, as they are in [HilbertOrder].
type BoxTree struct {
	tiers [][]Box // the leaves first; the last has at most one box
}

const (
	treeShift  = 2
	treeFanOut = 1 << treeShift
)

// NewBoxTree returns the tree over some boxes, and keeps the slice.
func NewBoxTree(leaves []Box) BoxTree {
	t := BoxTree{tiers: [][]Box{leaves}}
	for below := leaves; len(below) > 1; below = t.tiers[len(t.tiers)-1] {
		tier := make([]Box, (len(below)+treeFanOut-1)/treeFanOut)
		for i := range below {
			if i%treeFanOut == 0 {
				tier[i/treeFanOut] = below[i]
			}
			tier[i/treeFanOut].Merge(&below[i])
		}
		t.tiers = append(t.tiers, tier)
	}
	return t
}

// Leaves returns the boxes that the tree was made of.
func (t *BoxTree) Leaves() []Box { return t.tiers[0] }

// Bounds returns the box round all the leaves, of which there must be one.
func (t *BoxTree) Bounds() Box { return t.tiers[len(t.tiers)-1][0] }

// Overlapping visits the leaves that overlap b, in ascending order, until visit returns false.
// It reports whether that never happened.
func (t *BoxTree) Overlapping(b Box, visit func(leaf int) bool) bool {
	return t.descend(len(t.tiers)-1, 0, &b, visit)
}

func (t *BoxTree) descend(tier, first int, b *Box, visit func(int) bool) bool {
	boxes := t.tiers[tier]
	for i := first; i < min(first+treeFanOut, len(boxes)); i++ {
		if c := &boxes[i]; !(b.Min.X <= c.Max.X && c.Min.X <= b.Max.X && b.Min.Z <= c.Max.Z &&
			c.Min.Z <= b.Max.Z && b.Min.Y <= c.Max.Y && c.Min.Y <= b.Max.Y) {
			continue
		}
		if tier == 0 {
			if !visit(i) {
				return false
			}
		} else if !t.descend(tier-1, i<<treeShift, b, visit) {
			return false
		}
	}
	return true
}

// NearPairs visits, once each, the pairs of boxes that come within side of each other in plan and
// within vertical in height. It stops, and returns false, when visit does.
func NearPairs(boxes []Box, side, vertical float64, visit func(i, j int) bool) bool {
	centres := make([]Vec, len(boxes))
	for i, b := range boxes {
		centres[i] = b.Centre()
	}
	order := HilbertOrder(centres)
	leaves := make([]Box, len(boxes))
	for i, id := range order {
		leaves[i] = boxes[id]
	}
	tree, going := NewBoxTree(leaves), true
	for i := 0; i < len(order) && going; i++ {
		going = tree.Overlapping(leaves[i].Grown(side, vertical), func(j int) bool {
			return j <= i || visit(int(order[i]), int(order[j]))
		})
	}
	return going
}
