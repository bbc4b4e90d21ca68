package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A slider finds where a polyline should cross each of its portals.
type slider struct {
	points []slidingPoint
}

// A slidingPoint is a waypoint that slides along its portal.
type slidingPoint struct {
	opening
	// The polyline crosses at share of the way from right to left, and may move by step.
	share, step float64
	searched    geom.Vec2 // where the search crossed
	guess       float64   // the mean rate that sliding expected of the segment that ends here
	face        int32     // of that segment
	candidates  [3]candidate
}

// A candidate is a place on a portal that sliding considers. The field is read there, and halfway
// back to its like on the portal before.
type candidate struct {
	at            geom.Vec2 // from the grid's origin
	share         float64
	here, halfway sample
	from          uint8 // the best candidate on the portal before
}

// A sample is a point at which sliding reads the field.
type sample struct {
	x, z float32 // from the grid's origin
	cell graph.CellID
	rate float32
}

// slide moves each waypoint along its portal. A round offers every one its place and one on either
// side, and picks the cheapest chain of them. The next round halves the step.
func (s *slider) slide(m *costModel, waypoints []waypoint, rounds int) {
	t := m.terrain
	s.points = resized(s.points, len(waypoints))
	for i := range waypoints {
		p, at := &s.points[i], waypoints[i].at
		p.opening, p.searched, p.share, p.step, p.face = opening{at, at}, at, 0, 0, waypoints[max(i-1, 0)].face
		if portal := waypoints[i].portal; portal != nil {
			p.opening = t.opening(portal)
			p.share = at.Project(p.right, p.left)
			p.step = 0.5 / float64(portalVertices(p.right.Dist(p.left), t.vertexGap))
		}
	}
	for range rounds {
		s.sampleCandidates(m)
		s.chooseChain(t)
	}
	for i := 1; i < len(waypoints)-1; i++ {
		w, p := &waypoints[i], &s.points[i]
		switch w.at = p.right.Lerp(p.left, p.share); {
		case w.at.Within(p.right, t.inset):
			w.at, w.corner = p.right, -1
		case w.at.Within(p.left, t.inset):
			w.at, w.corner = p.left, 1
		}
	}
}

// sampleCandidates picks the candidates, and reads the rates for them.
func (s *slider) sampleCandidates(m *costModel) {
	t, points := m.terrain, s.points
	perUnit := float32(t.grid.perUnit)
	before := &points[0]
	for i := range points {
		p := &points[i]
		p.candidates[0].share, p.candidates[1].share, p.candidates[2].share = p.share, geom.Clamp(p.share-p.step, 0, 1), geom.Clamp(p.share+p.step, 0, 1)
		p.step /= 2
		right, span, fc := p.right.Sub(t.grid.origin), p.left.Sub(p.right), t.face(p.face)
		for k := range p.candidates {
			try := &p.candidates[k]
			at := right.Add(span.Scale(try.share))
			try.at = at
			x, z := float32(at.X), float32(at.Z)
			try.here = sample{x, z, fc.cellIn(square{floor(float64(x * perUnit)), floor(float64(z * perUnit))}), 1}
			x, z = (x+before.candidates[k].here.x)/2, (z+before.candidates[k].here.z)/2
			try.halfway = sample{x, z, fc.cellIn(square{floor(float64(x * perUnit)), floor(float64(z * perUnit))}), 1}
		}
		before = p
	}
	if m.avoid == nil {
		return
	}
	s.prefetchPlanes(m)
	for i := range points {
		for k := range points[i].candidates {
			here, halfway := &points[i].candidates[k].here, &points[i].candidates[k].halfway
			here.rate = m.planeOf(here.cell).rateAt(here.x, here.z)
			halfway.rate = m.planeOf(halfway.cell).rateAt(halfway.x, halfway.z)
		}
	}
}

// chooseChain finds the cheapest chain of candidates by dynamic programming. It estimates a segment by
// Simpson's rule, with the rate halfway between unlike places taken from the like ones.
func (s *slider) chooseChain(t *Terrain) {
	points := s.points
	var costs [3]float64
	for i := 1; i < len(points); i++ {
		to, from := &points[i].candidates, &points[i-1].candidates
		area, reached := t.areaCosts[t.face(points[i].face).area], costs
		leaving := func(j int) float64 { return float64(area * float64(from[j].here.rate+2*to[j].halfway.rate)) }
		first, second, third := leaving(0), leaving(1), leaving(2)
		for k := range to {
			at, arriving := to[k].at, float64(area*float64(to[k].here.rate+2*to[k].halfway.rate))
			// The bits of a cost sort as it does, so with the candidate in the lowest two, min needs no branch.
			least := min(
				math.Float64bits(reached[0]+float64((first+arriving)*from[0].at.Dist(at)))&^3,
				math.Float64bits(reached[1]+float64((second+arriving)*from[1].at.Dist(at)))&^3|1,
				math.Float64bits(reached[2]+float64((third+arriving)*from[2].at.Dist(at)))&^3|2)
			costs[k], to[k].from = math.Float64frombits(least), uint8(least&3)
		}
	}
	for i, k := len(points)-1, uint8(0); i > 0; i-- {
		p := &points[i]
		try, j := &p.candidates[k], p.candidates[k].from
		rates := points[i-1].candidates[j].here.rate + 2*(p.candidates[j].halfway.rate+try.halfway.rate) + try.here.rate
		p.guess, p.share, k = t.areaCosts[t.face(p.face).area]*float64(rates)/6, try.share, j
	}
}
