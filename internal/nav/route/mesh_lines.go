package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// raycast follows the straight line from a, in face f, to b. It appends the portals crossed and
// returns the face that it ends in, or none if it meets a wall or an excluded area.
//
// Unlike a [graph.Raycast] it crosses a whole face at a step, and is only as wide as rounding, so
// that a line which keeps inset from a corner passes it on a known side.
func (t *Terrain) raycast(portals []*side, f int32, a, b geom.Vec2) ([]*side, int32) {
	d := b.Sub(a)
	// A corner this close to the line counts as on it.
	slack := t.epsilon * (math.Abs(d.X) + math.Abs(d.Z))
	if slack == 0 {
		return portals, f
	}
	for range t.faceIDs.next {
		outline := t.outline(f)
		exit := none
		for i := range outline {
			s := &outline[i]
			right := d.Cross(s.a.Sub(a))
			if right > slack {
				continue
			}
			if left := d.Cross(s.b.Sub(a)); left >= -slack && left-right > slack {
				if exit = i; s.across != none {
					break
				}
			}
		}
		if exit == none {
			break
		}
		s := &outline[exit]
		along := s.b.Sub(s.a)
		if along.Cross(b.Sub(s.a)) >= -t.epsilon*(math.Abs(along.X)+math.Abs(along.Z)) {
			return portals, f
		}
		if !t.allows(s.across) {
			break
		}
		portals, f = append(portals, s), s.across
	}
	return portals, none
}

// raycastTo is raycast to a point of a known face. It reports whether the line gets there.
func (t *Terrain) raycastTo(portals []*side, f int32, a geom.Vec2, g int32, b geom.Vec2) ([]*side, bool) {
	portals, f = t.raycast(portals, f, a, b)
	if f == none || f == g {
		return portals, f == g
	}
	last := t.portal(f, g, b)
	if last == none {
		return portals, false
	}
	return append(portals, &t.outline(f)[last]), true
}

// A piece is the part of a segment that lies in one cell.
type piece struct {
	cell graph.CellID
	area graph.AreaID
	end  float64 // the share of the segment at which it ends, and the next piece begins
}

// cut appends the pieces of the segment from a, in face f, through the portals to b: one for each
// cell, or else one for each face, with no cell.
func (t *Terrain) cut(pieces []piece, f int32, a, b geom.Vec2, portals []*side, byCell bool) []piece {
	var axes [2]gridAxis
	if byCell {
		origin, way := t.grid.scaled(a), b.Sub(a).Scale(t.grid.perUnit)
		axes[0].start(origin.X, way.X)
		axes[1].start(origin.Z, way.Z)
	}
	from := 0.0
	for i := 0; i <= len(portals); i++ {
		fc, to := t.face(f), 1.0
		if i < len(portals) {
			s := portals[i]
			to, f = t.leave(fc, s, a, b, from), s.across
		}
		cell := graph.NoCell
		for byCell {
			cell = fc.cellIn(square{axes[0].square, axes[1].square})
			// No branch could foresee which line comes first. The bits of a share sort as it does.
			first := &axes[(math.Float64bits(axes[1].next)-math.Float64bits(axes[0].next))>>63]
			if first.next >= to {
				break
			}
			if first.next > from {
				pieces, from = append(pieces, piece{cell, fc.area, first.next}), first.next
			}
			first.square, first.next = first.square+first.step, first.next+first.every
		}
		if to > from {
			pieces, from = append(pieces, piece{cell, fc.area, to}), to
		}
	}
	return pieces
}

// leave returns the share of the segment from a to b, no less than from, at which it leaves a face by a portal.
func (t *Terrain) leave(fc *face, s *side, a, b geom.Vec2, from float64) float64 {
	along := s.b.Sub(s.a)
	if across := along.Cross(b.Sub(a)); across*across > t.epsilon*t.epsilon*along.Dot(along) {
		return geom.Clamp(along.Cross(s.a.Sub(a))/across, from, 1)
	}
	// The segment runs along the portal, and takes its cheaper side.
	u, v := s.a.Project(a, b), s.b.Project(a, b)
	if t.areaCosts[t.face(s.across).area] < t.areaCosts[fc.area] {
		return max(from, min(u, v))
	}
	return max(from, u, v)
}

// A gridAxis steps through the grid's lines along one axis.
type gridAxis struct {
	square, step int32
	next, every  float64
}

func (g *gridAxis) start(origin, way float64) {
	g.square, g.step, g.every = floor(origin), 1, 1/math.Abs(way)
	gap := float64(g.square+1) - origin
	if way < 0 {
		g.step, gap = -1, origin-float64(g.square)
	}
	g.next = float64(gap * g.every)
}

// cutByRaycast appends the pieces of a straight walk over the level's cells, with some keys.
// It reports whether the walk gets there.
func (m *mesh) cutByRaycast(pieces []piece, from graph.Spot, to graph.Vec, keys graph.Keys) ([]piece, bool) {
	if from.Cell == graph.NoCell {
		return pieces, false
	}
	var cast graph.Raycast
	cast.Start(m.level, from, to, keys)
	length := from.Pos.DistXZ(to)
	for more := true; more; {
		c, end := cast.Cell(), cast.Distance()/length
		if more = cast.Next(); !more {
			end = 1
		}
		pieces = append(pieces, piece{c, m.level.CellArea(c), end})
	}
	end, clear := cast.End()
	return pieces, clear && end.Pos.Dist(to) <= m.level.Climb()+m.seam
}

// alongOpenGround reports whether a segment in an excluded cell stays within a margin of the open ground
// round it. Paths run along the outlines of such cells and turn at their corners.
func (t *Terrain) alongOpenGround(c graph.CellID, a, b graph.Vec, margin float64) bool {
	if a.XZ().Within(b.XZ(), margin) {
		return true
	}
	edges := t.level.Edges(c)
	bordering := func(p geom.Vec2) bool {
		for i, e := range edges {
			if t.open(t.level.Through(c, &e, t.rules.Keys)) && p.Within(p.Closest(e.A.XZ(), edges[(i+1)%len(edges)].A.XZ()), margin) {
				return true
			}
		}
		return false
	}
	return bordering(a.XZ()) && bordering(b.XZ()) && bordering(a.XZ().Lerp(b.XZ(), 0.5))
}
