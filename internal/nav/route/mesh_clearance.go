package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/erode"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// These are the longest steps, in radii, between a spot that is too near a wall and the mesh. A goal or
// an end of a link may be in a square corner. A start may be in a sharp one, for the body is there already.
const (
	endStep   = 1.5
	startStep = 4
)

func (m *mesh) stepReach(radii float64) float64 { return float64(radii*m.radius) + m.seam }

// enter returns the place of a spot or, if it is too near a wall, the closest that a straight step of
// some radii leads to. allows, unless it is nil, says in which areas that may be.
func (m *mesh) enter(s graph.Spot, radii float64, allows func(graph.AreaID) bool) place {
	whole := m.ground().faceOf(s.Cell)
	if m.radius == 0 || whole == none {
		return place{s, whole}
	}
	at := s.Pos.XZ()
	for _, f := range m.partsOf(whole).faces {
		if m.closestIn(f, at).Within(at, m.epsilon) {
			return place{s, f}
		}
	}
	var near idSet
	best, least := place{s, none}, m.stepReach(radii)
	m.whole.flood(&near, geom.BoxOf(s.Pos), least, whole)
	for _, g := range near.list {
		for _, f := range m.partsOf(g).faces {
			p := m.closestIn(f, at)
			if p.Dist(at) >= least || allows != nil && !allows(m.face(f).area) {
				continue
			}
			to := m.spot(f, p)
			if end, clear := m.level.Ray(s, to.Pos, m.keys); g == whole || clear && math.Abs(end.Pos.Y-to.Pos.Y) <= m.level.Climb() {
				best, least = place{to, f}, p.Dist(at)
			}
		}
	}
	return best
}

// closestIn returns the point of a face that is closest to p.
func (m *mesh) closestIn(f int32, p geom.Vec2) geom.Vec2 {
	outline := m.outline(f)
	var closest *side
	for i := range outline {
		if s := &outline[i]; s.b.Sub(s.a).Cross(p.Sub(s.a)) < 0 && (closest == nil || s.squaredGap(p) < closest.squaredGap(p)) {
			closest = s
		}
	}
	if closest == nil {
		return p
	}
	return p.Closest(closest.a, closest.b)
}

// keepsClear reports whether a walk over some pieces keeps the mesh's radius from every wall. It may be as
// near to one as its start is and, if it stops at a goal or a link, as its end is.
func (m *mesh) keepsClear(from, to graph.Vec, pieces []piece, stops bool) bool {
	if m.radius == 0 || !m.admits(pieces[0].cell) {
		return true
	}
	if stops {
		entered := m.enter(graph.Spot{Pos: to, Cell: pieces[len(pieces)-1].cell}, endStep, nil)
		if entered.face == none {
			return false
		} else if entered.Pos.Dist(from) <= m.seam {
			return true
		}
	}
	if m.enter(graph.Spot{Pos: from, Cell: pieces[0].cell}, startStep, nil).Pos.Dist(to) <= m.seam {
		return true
	}
	var near idSet
	for _, p := range pieces {
		if f := m.whole.faceOf(p.cell); f != none {
			near.add(f)
		}
	}
	walk := erode.Segment{A: from.XZ(), B: to.XZ()}
	for i := 0; i < len(near.list); i++ {
		for _, s := range m.whole.outline(near.list[i]) {
			edge := erode.Segment{A: s.a, B: s.b}
			gap := walk.Distance(edge) + m.seam
			switch {
			case gap >= m.radius:
			case s.across != none:
				near.add(s.across)
			case s.a.Within(s.b, m.seam): // a crack, or else its neighbours stand for it
			case gap < edge.DistanceTo(walk.A) && (!stops || gap < edge.DistanceTo(walk.B)):
				return false
			}
		}
	}
	return true
}
