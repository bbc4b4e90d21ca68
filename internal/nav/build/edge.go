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
	portals []portal
}

// A portal is an interval of an edge, as shares of its length. The two edges that it joins each hold one
// with the same id.
type portal struct {
	from, to float64
	id       int32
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
		try(min(to, taken.from))
		from = max(from, taken.to)
	}
	try(to)
	return bestFrom, bestTo
}

// addPortal keeps the portals in order along the edge.
func (e *Edge) addPortal(p portal) {
	i, _ := slices.BinarySearchFunc(e.portals, p, func(a, b portal) int { return cmp.Compare(a.from, b.from) })
	e.portals = slices.Insert(e.portals, i, p)
}

// wall is the id of an interval that is joined to nothing.
const wall = -1

// intervals visits the portals of an edge and the walls between them, from end to end.
// A portal is extended over a wall that would be shorter than shortest.
func (e *Edge) intervals(shortest float64, visit func(portal)) {
	gap := shortest / e.length()
	at := 0.0
	for i, p := range e.portals {
		if p.from-at > gap {
			visit(portal{at, p.from, wall})
			at = p.from
		}
		if i == len(e.portals)-1 && 1-p.to <= gap {
			p.to = 1
		}
		visit(portal{at, p.to, p.id})
		at = p.to
	}
	if at < 1 {
		visit(portal{at, 1, wall})
	}
}
