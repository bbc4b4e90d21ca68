package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// covers reports whether all the cells of a node are of areas in s.
func covers(s *graph.AreaSet, l *graph.Level, n graph.NodeID) bool {
	cells := l.NodeCells(n)
	return s.Has(l.CellArea(cells[0])) && (cells[1] == graph.NoCell || s.Has(l.CellArea(cells[1])))
}

// An exclusionBorder is the outline of the excluded areas near one source.
// Influence that travels straight, and not over the mesh, stops at it.
type exclusionBorder struct {
	level    *graph.Level
	excluded *graph.AreaSet
	edges    []borderEdge
	cells    []graph.CellID
}

type borderEdge struct{ a, b graph.Vec }

// find makes x the border of some areas within reach of a point.
func (x *exclusionBorder) find(excluded *graph.AreaSet, at graph.Vec, reach float64) {
	x.excluded, x.edges = excluded, x.edges[:0]
	if *excluded == (graph.AreaSet{}) {
		return
	}
	l := x.level
	x.cells = l.AppendCellsIn(x.cells[:0], graph.Box{Min: at, Max: at}.Grown(reach, reach+l.DefaultReach().Vertical))
	for _, c := range x.cells {
		if !excluded.Has(l.CellArea(c)) {
			continue
		}
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell || !excluded.Has(l.CellArea(e.Across)) {
				x.edges = append(x.edges, borderEdge{e.A, edges[after(edges, i)].A})
			}
		}
	}
}

// blocks reports whether a node is inside the excluded areas, or the line to it crosses them.
func (x *exclusionBorder) blocks(from graph.Vec, n graph.NodeID) bool {
	return covers(x.excluded, x.level, n) || x.crosses(from, x.level.NodePos(n))
}

// crosses reports whether a line passes into the excluded areas within a person's height of their ground.
func (x *exclusionBorder) crosses(from, to graph.Vec) bool {
	line := to.XZ().Sub(from.XZ())
	for _, e := range x.edges {
		a, b := e.a.XZ().Sub(from.XZ()), e.b.XZ().Sub(from.XZ())
		// The excluded side is on an edge's left, so going in, a is on the line's.
		sideA, sideB := line.Cross(a), line.Cross(b)
		if sideA < 0 || sideB > 0 || sideA == sideB {
			continue
		}
		t := a.Cross(b) / (sideB - sideA)
		if t < -1e-9 || t > 1-1e-9 {
			continue
		}
		above := from.Lerp(to, t).Y - e.a.Lerp(e.b, sideA/(sideA-sideB)).Y
		if math.Abs(above) <= 2*x.level.Metre() {
			return true
		}
	}
	return false
}
