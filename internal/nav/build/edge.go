package build

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// An Edge is one straight border of a cell, with the portals that join it to other edges.
type Edge struct {
	a, b    geom.Vec
	cell    int32
	trimmed bool // as its polygon is
	portals []Portal
}

// A Portal is an interval of an edge, as shares of its length. The two edges that it joins each hold one
// with the same ID.
type Portal struct {
	From, To float64
	ID       int32
}

// NewEdge returns an edge of a cell, with no portals.
func NewEdge(a, b geom.Vec, cell int32) Edge { return Edge{a: a, b: b, cell: cell} }

// HasWall reports whether any of the edge is joined to nothing, as Intervals judges.
func (e *Edge) HasWall(shortest float64) (found bool) {
	e.Intervals(shortest, func(p Portal) { found = found || p.ID == Wall })
	return found
}

// share returns how far along the edge p is in plan: 0 at its start and 1 at its end.
func (e *Edge) share(p geom.Vec) float64 {
	way := e.way()
	return way.Dot(p.Sub(e.a).XZ()) / way.Dot(way)
}

func (e *Edge) way() geom.Vec2 { return e.b.Sub(e.a).XZ() }

func (e *Edge) at(share float64) geom.Vec { return e.a.Lerp(e.b, share) }

func (e *Edge) length() float64 { return e.a.DistXZ(e.b) }

// free returns the longest interval between two shares that no portal covers. It may be empty.
func (e *Edge) free(from, to float64) (bestFrom, bestTo float64) {
	bestFrom, bestTo = from, from
	try := func(end float64) {
		if end-from > bestTo-bestFrom {
			bestFrom, bestTo = from, end
		}
	}
	for _, taken := range e.portals {
		try(min(to, taken.From))
		from = max(from, taken.To)
	}
	try(to)
	return bestFrom, bestTo
}

// AddPortal keeps the portals in order along the edge.
func (e *Edge) AddPortal(p Portal) {
	i, _ := slices.BinarySearchFunc(e.portals, p, func(a, b Portal) int { return cmp.Compare(a.From, b.From) })
	e.portals = slices.Insert(e.portals, i, p)
}

// WithPortal returns a copy of the edge that has one more portal.
func (e Edge) WithPortal(p Portal) Edge {
	e.portals = slices.Clone(e.portals)
	e.AddPortal(p)
	return e
}

// Wall is the id of an interval that is joined to nothing.
const Wall = -1

// Intervals visits the portals of an edge and the walls between them, from end to end.
// A Portal is extended over a wall that would be shorter than shortest.
func (e *Edge) Intervals(shortest float64, visit func(Portal)) {
	gap := shortest / e.length()
	at := 0.0
	for i, p := range e.portals {
		if p.From-at > gap {
			visit(Portal{at, p.From, Wall})
			at = p.From
		}
		if i == len(e.portals)-1 && 1-p.To <= gap {
			p.To = 1
		}
		visit(Portal{at, p.To, p.ID})
		at = p.To
	}
	if at < 1 {
		visit(Portal{at, 1, Wall})
	}
}
