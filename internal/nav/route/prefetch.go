package route

import (
	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A far path touches a few thousand scattered cache lines, and waiting for them one by one would
// take longer than all its arithmetic. The loops here ask for what is about to be needed, with no
// address depending on the one before, so that the processor waits for many at once.

// prefetchFacesOf asks for the faces of two cells, which may be any.
func (t *Terrain) prefetchFacesOf(a, b graph.CellID) {
	ground := t.ground()
	for _, f := range [2]int32{ground.faceOf(a), ground.faceOf(b)} {
		if f != none {
			prefetch.Line(ground.face(f))
			prefetch.Line(ground.detail(f))
		}
	}
}

// prefetchEnds asks for the vertices of the faces that a search starts and ends in.
func (t *Terrain) prefetchEnds(from, to int32) {
	for _, f := range [2]int32{from, to} {
		prefetch.Line(t.ofFace.At(uint32(f)))
		prefetch.Line(t.exits.At(uint32(f)))
	}
	for _, vertices := range [2][]int32{t.verticesOf(from), t.verticesOf(to)} {
		for _, v := range vertices {
			prefetch.Line(t.vertex(v))
			prefetch.Line(t.portals.At(uint32(v)))
		}
	}
}

// prefetchSteps asks for the portals along the path over the graph.
func (f *finder) prefetchSteps() {
	for _, next := range f.path.Steps {
		prefetch.Line(f.terrain.portals.At(uint32(next.To)))
	}
}

// prefetchPortals asks for a walk's portals and, unless the funnel is all that will read them, for their faces.
func (s *smoother) prefetchPortals() {
	t := s.terrain
	for _, portal := range s.portals {
		prefetch.Value(portal)
	}
	if s.uniform() {
		return
	}
	for _, portal := range s.portals {
		prefetch.Line(t.face(portal.across))
	}
	for i := 0; i < len(s.portals) && s.hasField; i++ {
		prefetch.Slice(t.face(s.portals[i].across).table)
	}
}

// prefetchFaces asks for the faces beyond some portals, and their outlines.
func (s *smoother) prefetchFaces(first, second []*side) {
	t := s.terrain
	for _, portals := range [...][]*side{first, second} {
		for _, portal := range portals {
			prefetch.Line(t.face(portal.across))
		}
	}
	for _, portals := range [...][]*side{first, second} {
		for _, portal := range portals {
			prefetch.Slice(t.outline(portal.across))
		}
	}
}
