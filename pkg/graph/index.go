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
	l.bounds = l.cellTree.Bounds()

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
