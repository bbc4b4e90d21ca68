package graph

// CellBounds returns a box round a cell's ground. On uneven ground it may be taller than it need be.
func (l *Level) CellBounds(c CellID) Box { return l.cellTree.Leaves()[c] }

// AppendCellsIn appends, in ascending order, the cells whose bounds overlap b.
func (l *Level) AppendCellsIn(dst []CellID, b Box) []CellID {
	l.cellTree.Overlapping(b, func(c int) bool {
		dst = append(dst, CellID(c))
		return true
	})
	return dst
}

const nodesPerLeaf = 16

// AppendNodesWithin appends, in ascending order, the nodes no further than radius from centre in 3D.
func (l *Level) AppendNodesWithin(dst []NodeID, centre Vec, radius float64) []NodeID {
	l.nodeTree.Overlapping(Box{Min: centre, Max: centre}.Grown(radius, radius), func(leaf int) bool {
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
