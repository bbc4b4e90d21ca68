package graph

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/hugepage"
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
		b := geom.EmptyBox
		for _, e := range edges {
			b.Include(e.A)
		}
		detail := &detailBoxes[l.cellPoly[c]]
		b.Min.Y, b.Max.Y = min(b.Min.Y, detail.Min.Y), max(b.Max.Y, detail.Max.Y)
		cellBoxes[c] = b
	}
	l.cellTree = geom.NewBoxTree(cellBoxes)
	l.bounds = l.cellTree.Bounds()

	var nodeBoxes []Box
	for run := range slices.Chunk(l.nodePos, nodesPerLeaf) {
		nodeBoxes = append(nodeBoxes, geom.BoxOf(run...))
	}
	l.nodeTree = geom.NewBoxTree(nodeBoxes)
	l.locator = newLocator(l)

	// Crowds read these from all over.
	l.locator.packed, l.nodeCells = hugepage.Moved(l.locator.packed), hugepage.Moved(l.nodeCells)
	hugepage.Advise(l.edges)
	hugepage.Advise(l.nodePos)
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
			mid := l.midpoint(c, i)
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

// midpoint returns the middle of one of a cell's edges, on its ground.
func (l *Level) midpoint(c CellID, edge int) Vec {
	edges := l.Edges(c)
	mid := edges[edge].A.Lerp(edgeEnd(edges, edge), 0.5)
	mid.Y = l.Height(c, mid.X, mid.Z)
	return mid
}

// across returns the open cell on the other side of a node of c, which is open.
func (l *Level) across(c CellID, n NodeID) CellID {
	cells := l.NodeCells(n)
	return cells[0] ^ cells[1] ^ c
}

// CellBounds returns a box round a cell's ground. On uneven ground it may be taller than it need be.
func (l *Level) CellBounds(c CellID) Box {
	v := l.cells.at(uint32(c))
	if v == nil {
		return l.cellTree.Leaves()[c]
	}
	b := geom.EmptyBox
	for i := range v.edges {
		b.Include(v.edges[i].A)
	}
	if v.whole || len(v.surface.Detail) > 0 {
		all := v.bounds(l)
		b.Min.Y, b.Max.Y = all.Min.Y, all.Max.Y
	}
	return b
}

// AppendCellsIn appends the open cells whose bounds overlap b. The base's are in ascending order,
// and no part of the order depends on the level's history.
func (l *Level) AppendCellsIn(dst []CellID, b Box) []CellID { return l.AppendCellsWith(dst, b, 0) }

// AppendCellsWith is [Level.AppendCellsIn] with the closed cells that some keys open.
func (l *Level) AppendCellsWith(dst []CellID, b Box, keys Keys) []CellID {
	l.eachCell(b, func(c CellID) bool {
		if keys.open(l.Closed(c)) {
			dst = append(dst, c)
		}
		return true
	})
	return dst
}

const nodesPerLeaf = 16

// AppendNodesWithin appends, in ascending order, the open nodes no further than radius from centre in 3D.
func (l *Level) AppendNodesWithin(dst []NodeID, centre Vec, radius float64) []NodeID {
	l.nodeTree.Overlapping(Box{Min: centre, Max: centre}.Grown(radius, radius), func(leaf int) bool {
		first := leaf * nodesPerLeaf
		for i, p := range l.nodePos[first:min(first+nodesPerLeaf, len(l.nodePos))] {
			if p.Dist(centre) <= radius && l.NodeOpen(NodeID(first+i)) {
				dst = append(dst, NodeID(first+i))
			}
		}
		return true
	})
	fromBase := len(dst)
	l.eachTile(centre, radius, func(t *tile) {
		for i := range t.nodes {
			if n := t.node(i); l.NodeOpen(n) && l.NodePos(n).Dist(centre) <= radius {
				dst = append(dst, n)
			}
		}
	})
	slices.Sort(dst[fromBase:])
	return dst
}
