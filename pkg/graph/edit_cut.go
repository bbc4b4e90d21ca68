package graph

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// sourcesPerCore is how many sources make it worth waking another core.
const sourcesPerCore = 256

// recut carves anew, from the source and never from its last pieces, each source that a changed solid
// or patch may reach. It returns the sources whose edges may have to change for that.
func (e *editor) recut() []source {
	touched := map[source]bool{}
	touch := func(s source) bool {
		touched[s] = true
		return true
	}
	for _, s := range e.changedSolids {
		e.eachSource(s.feet.Bounds, touch)
	}
	for _, p := range e.changedPatches {
		e.eachSource(p.replaces.Bounds, touch)
		p.eachSource(p.box, touch)
	}
	sources := slices.SortedFunc(maps.Keys(touched), source.compare)
	pieces, carved := make([][]build.Piece, len(sources)), make([]bool, len(sources))
	parallel.For(min(runtime.GOMAXPROCS(0), 1+len(sources)/sourcesPerCore), len(sources), func(_, i int) {
		if e.hasPatch(sources[i].patch) {
			pieces[i], carved[i] = e.carve(sources[i])
		}
	})

	clear(touched)
	for i, s := range sources {
		listed := e.hasPatch(s.patch) && (carved[i] || s.patch != nil)
		if _, was := e.pieces.Get(s); was == listed && (!listed || e.hasPieces(s, pieces[i])) {
			continue
		}
		e.replace(s, pieces[i], listed)
		e.recuts, touched[s] = append(e.recuts, s), true
		for _, edge := range s.of(e.Level).Edges(s.cell) {
			if edge.Across != NoCell {
				touch(source{s.patch, edge.Across})
			}
		}
		// How a patch joins at one end of an edge can depend on what lies at the other.
		if round := s.bounds(e.Level).Grown(1.25*e.spacing, float64(1.25*e.spacing)+float64(2*e.climb)); e.patchIn(round) || e.old.patchIn(round) {
			e.eachSource(round, touch)
		}
	}
	maps.DeleteFunc(touched, func(s source, _ bool) bool { return !e.hasPatch(s.patch) })
	return slices.SortedFunc(maps.Keys(touched), source.compare)
}

// carve returns a source's pieces under the present solids and patches, and whether any reaches it.
func (l *Level) carve(s source) ([]build.Piece, bool) {
	var patches []*Patch
	l.patches.Overlapping(*s.bounds(l), func(p *Patch) bool {
		if comparePatches(p, s.patch) > 0 {
			patches = append(patches, p)
		}
		return true
	})
	var solids []*placed
	l.solids.Overlapping(*s.bounds(l), func(p *placed) bool {
		if p.Blocks&BlocksWalk != 0 {
			solids = append(solids, p)
		}
		return true
	})
	slices.SortFunc(patches, comparePatches)
	// What no key opens needs no further cut, so it goes first. An order by hash is a random one, which keeps the cuts few.
	slices.SortFunc(solids, func(a, b *placed) int { return cmp.Or(cmp.Compare(a.Keys, b.Keys), cmp.Compare(a.hash, b.hash)) })
	volumes := make([]build.Volume, 0, len(patches)+len(solids))
	for _, p := range patches {
		volumes = append(volumes, build.Volume{Prism: &p.replaces})
	}
	for _, p := range solids {
		volumes = append(volumes, build.Volume{Prism: &p.feet, Keys: uint64(p.Keys | MasterKey)})
	}
	return s.of(l).carveCell(s.cell, volumes)
}

func (l *Level) carveCell(c CellID, volumes []build.Volume) ([]build.Piece, bool) {
	edges := l.Edges(c)
	corners := make([]build.Vertex, len(edges))
	for i, edge := range edges {
		corners[i] = build.Vertex{Pos: edge.A, Line: int32(i)}
	}
	return build.Carve(l.metre, corners, l.surface(c), volumes)
}

// reaches reports whether any of a cell's ground is in a prism.
func (l *Level) reaches(p *geom.Prism, c CellID) bool {
	_, reached := l.carveCell(c, []build.Volume{{Prism: p}})
	return reached
}

// appendVertices appends a cell's corners as it was carved, without those where only its neighbours part.
func (l *Level) appendVertices(dst []build.Vertex, c CellID) []build.Vertex {
	v := l.cells.at(uint32(c))
	for i, edge := range l.Edges(c) {
		if v == nil {
			dst = append(dst, build.Vertex{Pos: edge.A, Line: int32(i)})
		} else if i == 0 || v.joins[i].line != v.joins[i-1].line {
			dst = append(dst, build.Vertex{Pos: edge.A, Line: v.joins[i].line})
		}
	}
	return dst
}

// hasPieces reports whether a source has just those pieces already.
func (e *editor) hasPieces(s source, pieces []build.Piece) bool {
	was, _ := e.pieces.Get(s)
	return slices.EqualFunc(*was, pieces, func(c CellID, p build.Piece) bool {
		return e.Closed(c) == Keys(p.Closed) && slices.EqualFunc(e.appendVertices(nil, c), p.Corners, func(a, b build.Vertex) bool {
			return a.Line == b.Line && a.Pos.XZ() == b.Pos.XZ()
		})
	})
}

// replace gives a source new pieces, with no neighbours, nodes or arcs yet.
func (e *editor) replace(s source, pieces []build.Piece, listed bool) {
	e.eachPiece(s, func(c CellID) bool {
		if e.setCell(c, deadCell); int(c) >= len(e.cellPoly) {
			e.usedCells.free(int(c) - len(e.cellPoly))
		}
		return true
	})
	ids := make([]CellID, len(pieces))
	for i, p := range pieces {
		v := e.newCell(s)
		v.piece, v.closed = int32(i), Keys(p.Closed)
		v.whole = !slices.ContainsFunc(p.Corners, func(corner build.Vertex) bool { return corner.Line < 0 })
		v.edges, v.joins = make([]Edge, len(p.Corners)), make([]join, len(p.Corners))
		for k, corner := range p.Corners {
			v.edges[k].A, v.joins[k].line = corner.Pos.XZ().At(v.surface.Height(corner.Pos.X, corner.Pos.Z)), corner.Line
		}
		if ids[i] = s.cell; s.patch != nil || !v.whole {
			ids[i] = CellID(len(e.cellPoly) + e.usedCells.take())
		}
		e.setCell(ids[i], v)
		e.fresh[ids[i]] = true
	}
	if listed {
		e.pieces = e.pieces.Set(s, &ids)
	} else {
		e.pieces = e.pieces.Delete(s)
	}
	e.tile(e.tileOf(s)).list(s)
}
