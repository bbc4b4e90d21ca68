package graph

import (
	"iter"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
)

// The methods here compare two levels that have one base, at a cost that follows what differs.

// GroundHash identifies the level's solids, patches and numbering. It is 0 for a base.
func (l *Level) GroundHash() uint64 { return l.groundHash }

// HashGroundNear identifies what differs from the base within radius of p in plan: the ground, the IDs
// of its nodes and the arcs that start on it. It is 0 if nothing does.
func (l *Level) HashGroundNear(p Vec, radius float64) (hash uint64) {
	l.eachTile(p, radius, func(t *tile) { hash += t.hash })
	return hash
}

// HashNear is [Level.HashGroundNear] that also covers the solids and geometry patches that stop sight.
func (l *Level) HashNear(p Vec, radius float64) uint64 {
	hash := l.HashGroundNear(p, radius)
	l.solids.Overlapping(column(p, radius), func(s *placed) bool {
		if s.Blocks&BlocksSight != 0 && near(&s.own.Bounds, p, radius) {
			hash += s.hash
		}
		return true
	})
	l.geometryPatches.Overlapping(column(p, radius), func(patch *Patch) bool {
		if near(&patch.box, p, radius) {
			hash += patch.hash
		}
		return true
	})
	return hash
}

// ChangedSince returns boxes round what differs from old. [Level.HashNear] is the same in both for
// any circle that meets none of them in plan.
func (l *Level) ChangedSince(old *Level) (boxes []Box) {
	for _, change := range l.tiles.Diff(old.tiles) {
		was, is := change.Old.orNone(), change.New.orNone()
		if was.hash != 0 && was.hash != is.hash {
			boxes = append(boxes, was.bounds)
		}
		if is.hash != 0 && was.hash != is.hash && (was.hash == 0 || was.bounds != is.bounds) {
			boxes = append(boxes, is.bounds)
		}
	}
	removed, added := l.solids.Diff(&old.solids)
	for _, s := range append(removed, added...) {
		if s.Blocks&BlocksSight != 0 {
			boxes = append(boxes, s.own.Bounds)
		}
	}
	went, came := l.geometryPatches.Diff(&old.geometryPatches)
	for _, p := range append(went, came...) {
		boxes = append(boxes, p.box)
	}
	return boxes
}

// ChangedTiles yields the tiles in which the ground or the links differ from old's, each with a box round the difference.
func (l *Level) ChangedTiles(old *Level) iter.Seq2[Tile, Box] {
	return func(yield func(Tile, Box) bool) {
		for at, change := range l.tiles.Diff(old.tiles) {
			was, is := change.Old.orNone(), change.New.orNone()
			bounds := is.bounds
			if is.hash == 0 {
				bounds = was.bounds
			} else if was.hash != 0 {
				bounds.Merge(&was.bounds)
			}
			if was.hash != is.hash && !yield(at, bounds) {
				return
			}
		}
	}
}

var noTile tile

func (t *tile) orNone() *tile {
	if t == nil {
		return &noTile
	}
	return t
}

// AppendChangedCells appends, in ascending order, every ID whose cell may differ from old's in its
// edges, nodes, neighbours, closedness or arcs. That includes those which only one of them has.
func (l *Level) AppendChangedCells(dst []CellID, old *Level) []CellID {
	for page := range max(len(l.cells), len(old.cells)) {
		if page < min(len(l.cells), len(old.cells)) && l.cells[page] == old.cells[page] {
			continue
		}
		for c := uint32(page * paged.Len); c < uint32((page+1)*paged.Len); c++ {
			was, is := old.cells.at(c), l.cells.at(c)
			if absent := int(c) >= len(l.cellPoly) && (was == nil || was == deadCell) && (is == nil || is == deadCell); was != is && !absent {
				dst = append(dst, CellID(c))
			}
		}
	}
	return dst
}

// EditFrom returns the edit that makes l of old, with the same node IDs.
func (l *Level) EditFrom(old *Level) Edit {
	e := Edit{Numbering: l.NumberingFrom(old)}
	removed, added := l.solids.Diff(&old.solids)
	for _, s := range removed {
		e.Remove = append(e.Remove, s.Solid)
	}
	for _, s := range added {
		e.Add = append(e.Add, s.Solid)
	}
	for name, change := range l.patchNamed.Diff(old.patchNamed) {
		if change.New == nil {
			e.RemovePatches = append(e.RemovePatches, string(name))
		} else if change.Old == nil || change.Old.hash != change.New.hash {
			e.AddPatches = append(e.AddPatches, change.New)
		}
	}
	return e
}

// NumberingFrom returns the blocks of each tile whose blocks are not old's. It is never nil.
func (l *Level) NumberingFrom(old *Level) Numbering {
	numbering := Numbering{}
	for at, change := range l.tiles.Diff(old.tiles) {
		if is := change.New.orNone().blocks; !slices.Equal(is, change.Old.orNone().blocks) {
			numbering[at] = is
		}
	}
	return numbering
}
