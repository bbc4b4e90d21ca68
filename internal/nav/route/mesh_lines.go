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
func (t *Terrain) raycast(portals []int32, f int32, a, b geom.Vec2) ([]int32, int32) {
	d := b.Sub(a)
	// A corner this close to the line counts as on it.
	slack := t.epsilon * (math.Abs(d.X) + math.Abs(d.Z))
	if slack == 0 {
		return portals, f
	}
	for range len(t.faces) {
		first, outline := t.faces[f].first, t.outline(f)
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
		if s.across == none || t.islandOf[s.across] == none {
			break
		}
		portals, f = append(portals, first+int32(exit)), s.across
	}
	return portals, none
}

// raycastTo is raycast to a point of a known face. It reports whether the line gets there.
func (t *Terrain) raycastTo(portals []int32, f int32, a geom.Vec2, g int32, b geom.Vec2) ([]int32, bool) {
	portals, f = t.raycast(portals, f, a, b)
	if f == none || f == g {
		return portals, f == g
	}
	last := t.portal(f, g, b)
	return append(portals, last), last != none
}

// A piece is the part of a segment that lies in one cell.
type piece struct {
	cell graph.CellID
	area graph.AreaID
	end  float64 // the share of the segment at which it ends, and the next piece begins
}

// cut appends the pieces of the segment from a, in face f, through the portals to b: one for each
// cell, or else one for each face, with no cell.
func (t *Terrain) cut(pieces []piece, f int32, a, b geom.Vec2, portals []int32, byCell bool) []piece {
	d := b.Sub(a)
	origin, way := t.grid.scaled(a), d.Scale(t.grid.perUnit)
	from := 0.0
	for i := 0; i <= len(portals); i++ {
		fc, to := &t.faces[f], 1.0
		if i < len(portals) {
			s := &t.sides[portals[i]]
			to, f = t.exit(fc, s, a, b, from), s.across
		}
		switch {
		case to == from:
		case !byCell:
			pieces = append(pieces, piece{graph.NoCell, fc.area, to})
		case fc.low == fc.high:
			pieces = append(pieces, piece{t.tables[fc.table()], fc.area, to})
		default:
			pieces = t.cutAtGrid(pieces, fc, origin, way, from, to)
		}
		from = to
	}
	return pieces
}

// exit returns the share of the segment from a to b, no less than from, at which it leaves a face by a portal.
func (t *Terrain) exit(fc *face, s *side, a, b geom.Vec2, from float64) float64 {
	along := s.b.Sub(s.a)
	if across := along.Cross(b.Sub(a)); across*across > t.epsilon*t.epsilon*along.Dot(along) {
		return geom.Clamp(along.Cross(s.a.Sub(a))/across, from, 1)
	}
	// The segment runs along the portal, and takes its cheaper side.
	u, v := s.a.Project(a, b), s.b.Project(a, b)
	if t.areaCosts[t.faces[s.across].area] < t.areaCosts[fc.area] {
		return max(from, min(u, v))
	}
	return max(from, u, v)
}

// fastStep is in spacings. It is the widest gap between an arc's probes, so that
// smoothing reads the field about as finely as the search did.
const fastStep = 1.5

// cutEvenly is cut for fast mode, with pieces of at most fastStep, each given the cell at its middle.
// It returns them in the memory of room.
func (t *Terrain) cutEvenly(room []piece, f int32, a, b geom.Vec2, portals []int32) []piece {
	d := b.Sub(a)
	origin, half := t.grid.scaled(a), d.Scale(t.grid.perUnit/2)
	steps := 2 * half.Len() / fastStep
	room = resized(room, len(portals)+2+int(steps))
	n, from, step := 0, 0.0, 1/steps
	for i := 0; i <= len(portals); i++ {
		fc, to := &t.faces[f], 1.0
		if i < len(portals) {
			s := &t.sides[portals[i]]
			to, f = t.exit(fc, s, a, b, from), s.across
		}
		for ; from < to; n++ {
			end := to
			if from+step < to {
				end = from + step
			}
			middle := origin.Add(half.Scale(from + end))
			room[n], from = piece{t.cellIn(fc, square{int32(middle.X), int32(middle.Z)}), fc.area, end}, end
		}
	}
	return room[:n]
}

// cutAtGrid appends the pieces of origin + t*way, in squares, for t between from and to.
func (m *coarseMesh) cutAtGrid(pieces []piece, fc *face, origin, way geom.Vec2, from, to float64) []piece {
	x, z := newGridAxis(origin.X, way.X, from), newGridAxis(origin.Z, way.Z, from)
	for {
		cell := m.cellIn(fc, square{x.square, z.square})
		next := &x
		if z.next < x.next {
			next = &z
		}
		if next.next >= to {
			return append(pieces, piece{cell, fc.area, to})
		}
		if next.next > from {
			pieces, from = append(pieces, piece{cell, fc.area, next.next}), next.next
		}
		next.square += next.step
		next.next += next.every
	}
}

// A gridAxis steps through the grid's lines along one axis.
type gridAxis struct {
	square, step int32
	next, every  float64
}

func newGridAxis(origin, way, from float64) gridAxis {
	at := int32(origin + float64(way*from))
	switch {
	case way > 0:
		every := 1 / way
		return gridAxis{at, 1, (float64(at+1) - origin) * every, every}
	case way < 0:
		every := -1 / way
		return gridAxis{at, -1, (origin - float64(at)) * every, every}
	}
	return gridAxis{square: at, next: math.Inf(1)}
}

// cutByRaycast appends the pieces of a straight walk over the level's cells, blocked or not.
// It reports whether the walk gets there without touching any of the gates.
func (t *Terrain) cutByRaycast(pieces []piece, from graph.Spot, to graph.Vec, gates *graph.Blocked) ([]piece, bool) {
	if from.Cell == graph.NoCell {
		return pieces, false
	}
	var cast graph.Raycast
	cast.Start(t.level, from, to, 0)
	enter, length := from.Pos, from.Pos.DistXZ(to)
	for more := true; more; {
		c, end := cast.Cell(), cast.Distance()/length
		if more = cast.Next(); !more {
			end = 1
		}
		leave := from.Pos.Lerp(to, end)
		if gates.BlocksWalk(c, enter, leave) && !t.alongOpenGround(c, enter, leave, 2*t.inset) {
			return pieces, false
		}
		pieces, enter = append(pieces, piece{c, t.level.CellArea(c), end}), leave
	}
	end, clear := cast.End()
	return pieces, clear && end.Pos.Dist(to) <= t.level.Climb()+t.seam
}

// alongOpenGround reports whether a segment in a closed cell stays within a margin of the open ground round
// it. Paths run along the outlines of such cells and turn at their corners, and so may touch a gate
// that ends just where a cell does.
func (t *Terrain) alongOpenGround(c graph.CellID, a, b graph.Vec, margin float64) bool {
	if a.XZ().Within(b.XZ(), margin) {
		return true
	}
	edges := t.level.Edges(c)
	bordering := func(p geom.Vec2) bool {
		for i, e := range edges {
			if e.Across != graph.NoCell && t.open(e.Across) && p.Within(p.Closest(e.A.XZ(), edges[(i+1)%len(edges)].A.XZ()), margin) {
				return true
			}
		}
		return false
	}
	return bordering(a.XZ()) && bordering(b.XZ()) && bordering(a.XZ().Lerp(b.XZ(), 0.5))
}
