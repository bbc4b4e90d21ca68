package graph

import (
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Matching says what two levels of different bases have in common.
type Matching struct {
	// Differs has boxes round all that is not the same in both, a few for each tile at most: ground,
	// areas, arcs, collision geometry and solids.
	Differs []Box
	// ToNew and ToOld give, by node, the other level's node in the same place, or NoNode.
	// Every open node that is in none of the boxes has one.
	ToNew, ToOld []NodeID
}

// Match compares two levels, changed or not, by their content. It reads the whole of both.
func Match(old, next *Level) Matching {
	m := Matching{ToNew: slices.Repeat([]NodeID{NoNode}, old.NumNodes()), ToOld: slices.Repeat([]NodeID{NoNode}, next.NumNodes())}
	if old.settings != next.settings || old.HasGeometry() != next.HasGeometry() {
		m.Differs = []Box{column(Vec{}, 2*maxCoordinate)}
		return m
	}
	differs := map[Tile]Box{}
	note := func(b Box) {
		at := old.TileAt(b.Centre())
		if was, ok := differs[at]; ok {
			b.Merge(&was)
		}
		differs[at] = b
	}

	unmatched := make(map[uint64]CellID, old.NumCells())
	for c := range CellID(old.NumCells()) {
		if len(old.Edges(c)) > 0 {
			hash := old.contentHash(c)
			if _, repeated := unmatched[hash]; repeated {
				note(old.CellBounds(c))
			}
			unmatched[hash] = c
		}
	}
	for c := range CellID(next.NumCells()) {
		edges := next.Edges(c)
		if len(edges) == 0 {
			continue
		}
		hash := next.contentHash(c)
		twin, ok := unmatched[hash]
		if !ok {
			note(next.CellBounds(c))
			continue
		}
		delete(unmatched, hash)
		for i, e := range old.Edges(twin) {
			m.ToNew[e.Node], m.ToOld[edges[i].Node] = edges[i].Node, e.Node
		}
	}
	for _, c := range unmatched {
		note(old.CellBounds(c))
	}

	count := make(map[[3]Vec]int, len(old.Geometry()))
	for _, t := range old.Geometry() {
		count[t] |= 1
	}
	for _, t := range next.Geometry() {
		count[t] |= 2
	}
	for t, in := range count {
		if in != 3 {
			note(geom.BoxOf(t[:]...))
		}
	}
	removed, added := next.solids.Diff(&old.solids)
	for _, s := range slices.Concat(removed, added) {
		note(s.box)
	}
	for _, at := range slices.SortedFunc(maps.Keys(differs), Tile.Compare) {
		m.Differs = append(m.Differs, differs[at].Grown(3*joinTolerance*old.metre, 0))
	}
	return m
}

// contentHash covers all that a walk can learn of a cell, and none of its IDs.
func (l *Level) contentHash(c CellID) uint64 {
	var h hasher
	h.add(uint64(l.CellArea(c)), uint64(l.Closed(c)))
	edges := l.Edges(c)
	for i := range edges {
		e := &edges[i]
		h.vec(e.A)
		h.vec(l.NodePos(e.Node))
		h.flag(l.Beyond(c, e) == NoCell)
	}
	for _, t := range l.surface(c).Detail {
		h.vec(t[0])
		h.vec(t[1])
		h.vec(t[2])
	}
	h.arcs(l.ArcsFrom(c))
	return uint64(h)
}

func (h *hasher) arcs(arcs []Arc) {
	for i := range arcs {
		arc := &arcs[i]
		h.vec(arc.From.Pos)
		h.vec(arc.To.Pos)
		h.add(math.Float64bits(arc.Cost), uint64(arc.Kind), uint64(arc.Layers))
	}
}
