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
	slack := t.inset / 100 * (math.Abs(d.x) + math.Abs(d.z))
	if slack == 0 {
		return portals, f
	}
	for range len(t.faces) {
		first, outline := t.faces[f].first, t.outline(f)
		exit := none
		for i := range outline {
			s := &outline[i]
			right, left := d.cross(s.a.sub(a)), d.cross(s.b.sub(a))
			if right <= slack && left >= -slack && left-right > slack {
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
		if along.cross(b.sub(s.a)) >= -t.inset/100*(math.Abs(along.x)+math.Abs(along.z)) {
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

// A fineness says how small the pieces of a segment are to be.
type fineness uint8

const (
	byFace   fineness = iota // one to a face, with no cell
	bySample                 // about roughStep long, each with the cell at its middle
	byCell
)

// roughStep is in spacings.
const roughStep = 2.5

// cut appends the pieces of the segment from a, in face f, through the portals to b.
func (t *Terrain) cut(pieces []piece, f int32, a, b point, portals []int32, fine fineness) []piece {
	d := b.sub(a)
	origin, way := t.grid.scaled(a), d.scale(t.grid.perUnit)
	from, samples := 0.0, way.length()/roughStep
	for i := 0; i <= len(portals); i++ {
		fc := &t.faces[f]
		to := 1.0
		if i < len(portals) {
			s := &t.sides[portals[i]]
			along := s.b.sub(s.a)
			if across := along.cross(d); math.Abs(across) > t.inset/100*(math.Abs(along.x)+math.Abs(along.z)) {
				to = clamp(along.cross(s.a.sub(a))/across, from, 1)
			} else {
				// The segment runs along the portal, and takes its cheaper side.
				u, v := s.a.along(a, b), s.b.along(a, b)
				if to = max(from, u, v); t.areaCosts[t.faces[s.across].area] < t.areaCosts[fc.area] {
					to = max(from, min(u, v))
				}
			}
			f = s.across
		}
		switch {
		case to == from:
		case fine == byFace:
			pieces = append(pieces, piece{graph.NoCell, fc.area, to})
		case fine == bySample:
			count := int((to-from)*samples) + 1
			step := (to - from) / float64(count)
			for k := range count {
				end := from + step*float64(k+1)
				middle := origin.add(way.scale(end - step/2))
				pieces = append(pieces, piece{t.cellIn(fc, square{int32(middle.x), int32(middle.z)}), fc.area, end})
			}
		case fc.width == 1 && fc.depth == 1:
			pieces = append(pieces, piece{t.tables[fc.table], fc.area, to})
		default:
			pieces = t.cutAtGrid(pieces, fc, origin, way, from, to)
		}
		from = to
	}
	return pieces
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
	at := int32(origin + way*from)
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
