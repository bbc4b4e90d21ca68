package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A side is one edge of a piece, and the stretches of it that are joined to other sides.
type side struct {
	a, b    Vec
	piece   int32
	trimmed bool // as its floor is
	seams   []seam
}

// A seam is a stretch of a side, as shares of its length. The two sides of a join hold seams with
// the same id.
type seam struct {
	from, to float64
	id       int32
}

// join returns the sides of all pieces, in order, with their seams. The cuts within each polygon
// join first, so that no other floor that ends on a cut can take its place. Then sides with the
// same ends join. The rest join where they overlap, so T-junctions and tile borders connect.
func (l *Level) join(pieces []piece, floors []floor, o *Options) ([]side, error) {
	total := 0
	for _, p := range pieces {
		total += len(p.corners)
	}
	sides := make([]side, 0, total)
	seams, first := int32(0), 0 // first is where the polygon in hand starts in sides
	for id, p := range pieces {
		o.progress("joining", id+1, len(pieces))
		for i, a := range p.corners {
			_, b := geom.Neighbours(p.corners, i)
			sides = append(sides, side{a: a, b: b, piece: int32(id), trimmed: floors[p.polygon].trimmed})
		}
		if id+1 == len(pieces) || pieces[id+1].polygon != p.polygon {
			seams, first = sewTwins(sides[first:], seams), len(sides)
		}
	}
	seams = sewTwins(sides, seams)

	var loose []*side
	for i := range sides {
		s := &sides[i]
		polygon := pieces[s.piece].polygon
		s.a.Y = l.polygonHeight(polygon, s.a.X, s.a.Z)
		s.b.Y = l.polygonHeight(polygon, s.b.X, s.b.Z)
		if s.seams == nil {
			loose = append(loose, s)
		}
	}
	overlaps, err := l.overlaps(loose)
	for _, v := range overlaps {
		if l.sew(v, seams) {
			seams++
		}
	}
	return sides, err
}

// sewTwins joins the free sides that have the same ends, numbering their seams from id.
// It returns the next id.
func sewTwins(sides []side, id int32) int32 {
	waiting := map[[2]Vec]*side{}
	for i := range sides {
		s := &sides[i]
		if s.seams != nil {
			continue
		}
		if twin := waiting[[2]Vec{s.b, s.a}]; twin != nil && twin.piece != s.piece {
			delete(waiting, [2]Vec{s.b, s.a})
			s.seams = []seam{{0, 1, id}}
			twin.seams = s.seams
			id++
		} else {
			waiting[[2]Vec{s.a, s.b}] = s
		}
	}
	return id
}

// An overlap is a stretch of side s that side t runs along.
type overlap struct {
	s, t     *side
	from, to float64 // shares of s
	step     float64 // the mean difference in height
	// ledge is the height of the lower side if merging cut that out from under a step, else +Inf.
	ledge float64
}

// overlaps returns the overlaps among sides, the most level first: a side that could join two
// floors takes the nearer. A stair takes its next tread rather than the floor left under that.
func (l *Level) overlaps(sides []*side) ([]overlap, error) {
	boxes := make([]Box, len(sides))
	for i, s := range sides {
		boxes[i] = geom.BoxOf(s.a, s.b)
	}
	var found []overlap
	var err error
	compared := 0
	geom.NearPairs(boxes, float64(joinTolerance*l.metre), l.highestStep(), func(i, j int) bool {
		if v, ok := l.overlapOf(sides[i], sides[j]); ok {
			found = append(found, v)
		}
		if compared++; compared > 20_000_000+100*len(sides) || len(found) > 100_000+4*len(sides) {
			found, err = nil, l.heaped(sides[i].a)
		}
		return err == nil
	})
	slices.SortStableFunc(found, func(a, b overlap) int {
		return cmp.Or(cmp.Compare(b.ledge, a.ledge), cmp.Compare(a.step, b.step))
	})
	return found, err
}

// share returns how far along the side p is in plan: 0 at its start and 1 at its end.
func (s *side) share(p Vec) float64 {
	x, z := s.b.X-s.a.X, s.b.Z-s.a.Z
	return dot2(x, z, p.X-s.a.X, p.Z-s.a.Z) / norm2(x, z)
}

func (s *side) at(share float64) Vec { return s.a.Lerp(s.b, share) }

func (s *side) length() float64 { return s.a.DistXZ(s.b) }

func (l *Level) overlapOf(s, t *side) (overlap, bool) {
	if s.length() < t.length() {
		s, t = t, s // the longer side has the surer direction
	}
	facing := dot2(s.b.X-s.a.X, s.b.Z-s.a.Z, t.b.X-t.a.X, t.b.Z-t.a.Z)
	if s.piece == t.piece || !(facing < -0.95*s.length()*t.length()) {
		return overlap{}, false
	}
	from, to := max(0, s.share(t.b)), min(1, s.share(t.a))
	if from >= to {
		return overlap{}, false
	}
	var rise [2]float64
	for i, share := range [2]float64{from, to} {
		p := s.at(share)
		q := t.at(t.share(p))
		if p.DistXZ(q) > joinTolerance*l.metre {
			return overlap{}, false
		}
		rise[i] = q.Y - p.Y
	}
	// Beside a ramp, only the stretch that is within a step joins.
	climb := l.highestStep()
	if min(rise[0], rise[1]) > climb || max(rise[0], rise[1]) < -climb {
		return overlap{}, false
	}
	v := overlap{s: s, t: t, from: from, to: to, ledge: math.Inf(1)}
	for i, end := range [2]*float64{&v.from, &v.to} {
		reached := max(-climb, min(rise[i], climb))
		if reached != rise[i] {
			*end = from + float64((to-from)*((reached-rise[0])/(rise[1]-rise[0])))
		}
		v.step += math.Abs(reached)
	}
	lower, p := s, s.at(float64((v.from+v.to)/2))
	q := t.at(t.share(p))
	if q.Y < p.Y {
		lower = t
	}
	if lower.trimmed && math.Abs(q.Y-p.Y) > joinTolerance*l.metre {
		v.ledge = min(p.Y, q.Y)
	}
	return v, true
}

// sew joins as much of an overlap as is still free on both its sides, if that is more than a point.
func (l *Level) sew(v overlap, id int32) bool {
	s, t := v.s, v.t
	from, to := s.free(v.from, v.to)
	tFrom, tTo := t.free(max(0, t.share(s.at(to))), min(1, t.share(s.at(from))))
	from, to = max(from, s.share(t.at(tTo))), min(to, s.share(t.at(tFrom)))
	if tFrom >= tTo || (to-from)*s.length() <= min(joinTolerance*l.metre, t.length()/2) {
		return false
	}
	s.addSeam(seam{from, to, id})
	t.addSeam(seam{tFrom, tTo, id})
	return true
}

// free returns the longest stretch between two shares that no seam covers. It may be empty.
func (s *side) free(from, to float64) (bestFrom, bestTo float64) {
	bestFrom, bestTo = from, from
	try := func(end float64) {
		if end-from > bestTo-bestFrom {
			bestFrom, bestTo = from, end
		}
	}
	for _, taken := range s.seams {
		try(min(to, taken.from))
		from = max(from, taken.to)
	}
	try(to)
	return bestFrom, bestTo
}

// addSeam keeps the seams in order along the side.
func (s *side) addSeam(m seam) {
	i, _ := slices.BinarySearchFunc(s.seams, m, func(a, b seam) int { return cmp.Compare(a.from, b.from) })
	s.seams = slices.Insert(s.seams, i, m)
}
