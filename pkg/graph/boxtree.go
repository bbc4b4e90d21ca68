package graph

// A boxTree finds boxes by place. Each box of a tier bounds treeFanOut consecutive boxes of the
// tier below, so it is only quick when consecutive leaves are near each other.
type boxTree struct {
	tiers [][]Box // the leaves first; the last has at most one box
}

const (
	treeShift  = 2
	treeFanOut = 1 << treeShift
)

// newBoxTree keeps leaves.
func newBoxTree(leaves []Box) boxTree {
	t := boxTree{tiers: [][]Box{leaves}}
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

// overlapping visits the leaves that overlap b, in ascending order, until visit returns false.
func (t *boxTree) overlapping(b Box, visit func(leaf int) bool) {
	t.descend(len(t.tiers)-1, 0, &b, visit)
}

func (t *boxTree) descend(tier, first int, b *Box, visit func(int) bool) bool {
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

// nearPairs visits, once each, the pairs of boxes that come within side of each other in plan and
// within vertical in height. It stops, and returns false, when visit does.
func nearPairs(boxes []Box, side, vertical float64, visit func(i, j int) bool) bool {
	centres := make([]Vec, len(boxes))
	for i, b := range boxes {
		centres[i] = b.Min.Lerp(b.Max, 0.5)
	}
	order := hilbertOrder(centres)
	leaves := make([]Box, len(boxes))
	for i, id := range order {
		leaves[i] = boxes[id]
	}
	tree, going := newBoxTree(leaves), true
	for i := 0; i < len(order) && going; i++ {
		tree.overlapping(leaves[i].Grown(side, vertical), func(j int) bool {
			going = j <= i || visit(int(order[i]), int(order[j]))
			return going
		})
	}
	return going
}

// CellBounds returns a box round a cell's ground. On uneven ground it may be taller than it need be.
func (l *Level) CellBounds(c CellID) Box { return l.cellTree.tiers[0][c] }

// AppendCellsIn appends, in ascending order, the cells whose bounds overlap b.
func (l *Level) AppendCellsIn(dst []CellID, b Box) []CellID {
	l.cellTree.overlapping(b, func(c int) bool {
		dst = append(dst, CellID(c))
		return true
	})
	return dst
}

const nodesPerLeaf = 16

// AppendNodesWithin appends, in ascending order, the nodes no further than radius from centre in 3D.
func (l *Level) AppendNodesWithin(dst []NodeID, centre Vec, radius float64) []NodeID {
	l.nodeTree.overlapping(Box{Min: centre, Max: centre}.Grown(radius, radius), func(leaf int) bool {
		first := leaf * nodesPerLeaf
		for i, p := range l.nodePos[first:min(first+nodesPerLeaf, len(l.nodePos))] {
			if p.Dist(centre) <= radius {
				dst = append(dst, NodeID(first+i))
			}
		}
		return true
	})
	return dst
}
