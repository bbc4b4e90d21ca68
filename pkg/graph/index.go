package graph

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// index works out what the level file leaves out: where nodes are, which cells are neighbours, and
// the trees and the locator that find them by place.
// It expects nodePos to have its length, and each node to be on one edge or on edges of two cells.
func (l *Level) index() {
	l.placeNodes()

	detailBoxes := l.detailBounds()
	cellBoxes := make([]Box, l.NumCells())
	for c := range cellBoxes {
		edges := l.Edges(CellID(c))
		b, area := geom.EmptyBox, 0.0
		for i, e := range edges {
			b.Include(e.A)
			area += geom.Turn(edges[0].A, e.A, edgeEnd(edges, i))
		}
		detail := &detailBoxes[l.cellPoly[c]]
		b.Min.Y, b.Max.Y = min(b.Min.Y, detail.Min.Y), max(b.Max.Y, detail.Max.Y)
		cellBoxes[c] = b
		l.groundArea += area
	}
	l.groundArea /= 2
	l.cellTree = geom.NewBoxTree(cellBoxes)

	var nodeBoxes []Box
	for run := range slices.Chunk(l.nodePos, nodesPerLeaf) {
		nodeBoxes = append(nodeBoxes, geom.BoxOf(run...))
	}
	l.nodeTree = geom.NewBoxTree(nodeBoxes)
	l.locator = newLocator(l)
}

// detailBounds returns a box round the detail triangles of each polygon.
func (l *Level) detailBounds() []Box {
	boxes := make([]Box, len(l.surfaces))
	for i := range boxes {
		boxes[i] = l.surfaces[i].DetailBounds()
	}
	return boxes
}

// placeNodes finds each node's position and cells, and the cell across each edge.
func (l *Level) placeNodes() {
	l.nodeCells = slices.Repeat([][2]CellID{{NoCell, NoCell}}, len(l.nodePos))
	for c := range CellID(l.NumCells()) {
		edges := l.Edges(c)
		for i, e := range edges {
			mid := e.A.Lerp(edgeEnd(edges, i), 0.5)
			mid.Y = l.Height(c, mid.X, mid.Z)
			if cells := &l.nodeCells[e.Node]; cells[0] == NoCell {
				cells[0], l.nodePos[e.Node] = c, mid
			} else {
				cells[1], l.nodePos[e.Node] = c, l.nodePos[e.Node].Lerp(mid, 0.5)
			}
		}
	}
	for c := range CellID(l.NumCells()) {
		edges := l.Edges(c)
		for i := range edges {
			edges[i].Across = l.across(c, edges[i].Node)
		}
	}
}

// across returns the cell on the other side of one of c's nodes.
func (l *Level) across(c CellID, n NodeID) CellID {
	return l.nodeCells[n][0] ^ l.nodeCells[n][1] ^ c
}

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
