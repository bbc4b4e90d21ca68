package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// trace follows the straight line from a, in face f, to b. It appends the portals crossed and
// returns the face that it ends in, or none if it meets a wall or an excluded area.
func (t *Terrain) trace(portals []int32, f int32, a, b point) ([]int32, int32) {
	d := b.sub(a)
	// A corner this close to the line counts as on it.
	slack := t.hair * (math.Abs(d.x) + math.Abs(d.z))
	if slack == 0 {
		return portals, f
	}
	for range len(t.faces) {
		first, outline := t.faces[f].first, t.outline(f)
		exit := none
		for i := range outline {
			s := &outline[i]
			right := d.cross(s.a.sub(a))
			if right > slack {
				continue
			}
			if left := d.cross(s.b.sub(a)); left >= -slack && left-right > slack {
				if exit = i; s.across != none {
					break
				}
			}
		}
		if exit == none {
			break
		}
		s := &outline[exit]
		along := s.b.sub(s.a)
		if along.cross(b.sub(s.a)) >= -t.hair*(math.Abs(along.x)+math.Abs(along.z)) {
			return portals, f
		}
		if s.across == none || t.islands.of[s.across] == none {
			break
		}
		portals, f = append(portals, first+int32(exit)), s.across
	}
	return portals, none
}

// traceTo is trace to a point of a known face. It reports whether the line gets there.
func (t *Terrain) traceTo(portals []int32, f int32, a point, g int32, b point) ([]int32, bool) {
	portals, f = t.trace(portals, f, a, b)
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
func (t *Terrain) cut(pieces []piece, f int32, a, b point, portals []int32, byCell bool) []piece {
	d := b.sub(a)
	origin, way := t.grid.scaled(a), d.scale(t.grid.perUnit)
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
func (t *Terrain) exit(fc *face, s *side, a, b point, from float64) float64 {
	along := s.b.sub(s.a)
	if across := along.cross(b.sub(a)); across*across > t.hair*t.hair*along.dot(along) {
		return clamp(along.cross(s.a.sub(a))/across, from, 1)
	}
	// The segment runs along the portal, and takes its cheaper side.
	u, v := s.a.along(a, b), s.b.along(a, b)
	if t.areaCosts[t.faces[s.across].area] < t.areaCosts[fc.area] {
		return max(from, min(u, v))
	}
	return max(from, u, v)
}

// roughStep is in spacings. It is the widest gap between an arc's probes, so that
// straightening reads the field about as finely as the search did.
const roughStep = 1.5

// cutRoughly is cut with pieces of at most roughStep, each given the cell at its middle.
// It returns them in the memory of room.
func (t *Terrain) cutRoughly(room []piece, f int32, a, b point, portals []int32) []piece {
	d := b.sub(a)
	origin, half := t.grid.scaled(a), d.scale(t.grid.perUnit/2)
	steps := 2 * half.length() / roughStep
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
			middle := origin.add(half.scale(from + end))
			room[n], from = piece{t.cellIn(fc, square{int32(middle.x), int32(middle.z)}), fc.area, end}, end
		}
	}
	return room[:n]
}

// cutAtGrid appends the pieces of origin + t*way, in squares, for t between from and to.
func (fl *floor) cutAtGrid(pieces []piece, fc *face, origin, way point, from, to float64) []piece {
	x, z := crossingsOf(origin.x, way.x, from), crossingsOf(origin.z, way.z, from)
	for {
		cell := fl.cellIn(fc, square{x.square, z.square})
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

// crossings step through the grid's lines along one axis.
type crossings struct {
	square, step int32
	next, every  float64
}

func crossingsOf(origin, way, from float64) crossings {
	at := int32(origin + float64(way*from))
	switch {
	case way > 0:
		every := 1 / way
		return crossings{at, 1, (float64(at+1) - origin) * every, every}
	case way < 0:
		every := -1 / way
		return crossings{at, -1, (origin - float64(at)) * every, every}
	}
	return crossings{square: at, next: math.Inf(1)}
}
