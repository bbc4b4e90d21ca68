package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

const (
	// tolerance is the share of a walk's length that a waypoint must save to be kept.
	tolerance = 0.0002
	// These bound the passes over a polyline. It is walkable after any of them.
	maxPasses  = 12
	fastPasses = 2
	farPasses  = 1
	// Past these lengths, in spacings, a walk is worked on less finely, and less still.
	longWalk = 10
	farWalk  = 64
)

// A smoother is the smoothing stage. It improves a [Polyline] in place, and keeps it walkable throughout.
type smoother struct {
	*costModel
	Polyline
	length float64 // of the way that the search found

	estimator           estimator
	slider              slider
	rings               rings
	spare, trial, curve []waypoint
	moves               []curveMove
	openings            []opening
	faces               []int32
}

// smooth turns the crossings of a walk into a cheap polyline with few waypoints, which is valid until
// the next call. The cost of every change is estimated, so that none can pull the line back through
// what the search avoided.
func (s *smoother) smooth(crossings []crossing) *Polyline {
	s.waypoints, s.portals, s.length = resized(s.waypoints, len(crossings)), s.portals[:0], 0
	for i, c := range crossings {
		s.waypoints[i] = waypoint{at: c.at, face: c.face, portal: c.portal}
		if c.portal != nil {
			s.waypoints[i-1].first, s.waypoints[i-1].end = int32(i-1), int32(i)
			s.portals = append(s.portals, c.portal)
		}
		if i > 0 {
			s.length += c.at.Dist(crossings[i-1].at)
		}
	}
	spacing := s.terrain.level.Spacing()
	s.fast = s.length > longWalk*spacing && s.terrain.vertexGap > max(3*spacing, 8*s.terrain.level.Metre())
	switch {
	case s.uniform() && len(s.waypoints) > 2:
		// String pulling comes first, and needs to know no more of a segment than this.
		for i := range len(s.waypoints) - 1 {
			s.waypoints[i].mean, s.waypoints[i].constant = s.terrain.cheapest, true
		}
	case s.uniform() || s.close.reading != atNodesOnly:
		s.estimateAll(s.waypoints)
	case s.fast:
		s.slide(1)
	default:
		s.slide(2)
	}
	if len(s.waypoints) <= 4 && s.avoid != nil {
		s.tryDetours()
	}
	s.relax()
	for round := 0; round < maxCurveRounds && s.avoid != nil; round++ {
		before := costOf(s.waypoints)
		if !s.optimizeCurves() {
			break
		}
		if s.relax(); s.fast || costOf(s.waypoints) > before*(1-tolerance) {
			break
		}
	}
	return &s.Polyline
}

// slide moves the waypoints along their portals, and estimates the segments.
func (s *smoother) slide(rounds int) {
	t, waypoints := s.terrain, s.waypoints
	s.slider.slide(s.costModel, waypoints, rounds)
	s.estimateAll(waypoints)
	// Sliding reads the field at a few points only, and may have missed something between them.
	for i := 1; i < len(waypoints); i++ {
		if waypoints[i-1].mean > 1.25*s.slider.points[i].guess && waypoints[i-1].length*t.grid.perUnit > 1 {
			s.slideBack(i)
		}
	}
}

// slideBack puts both ends of the segment to waypoint i back where the search crossed, if that is cheaper.
func (s *smoother) slideBack(i int) {
	first, end := max(i-2, 0), min(i+2, len(s.waypoints))
	s.trial = append(s.trial[:0], s.waypoints[first:end]...)
	for k := i - 1; k <= i; k++ {
		s.trial[k-first].at, s.trial[k-first].corner = s.slider.points[k].searched, 0
	}
	if s.estimateAll(s.trial); costOf(s.trial) < costOf(s.waypoints[first:end]) {
		copy(s.waypoints[first:], s.trial)
	}
}

// tryDetours tries a few wide detours on a polyline so short that the search had little to choose
// from. They get it off the crest of a threat, where the field pushes neither way.
func (s *smoother) tryDetours() {
	from, to := s.waypoints[0], s.waypoints[len(s.waypoints)-1]
	least := costOf(s.waypoints) - s.minSaving(&from.segment)
	if math.IsNaN(least) || least <= s.terrain.cheapest*rate(s.lowest)*from.at.Dist(to.at)*1.1 {
		return
	}
	centre, aside := from.at.Lerp(to.at, 0.5), to.at.Sub(from.at).Left()
	for _, share := range [...]float64{0.25, -0.25, 0.5, -0.5} {
		start, middle, ok := s.detour(&from, &to, centre.Add(aside.Scale(share)))
		if ok && start.cost+middle.cost < least {
			s.waypoints, least = append(s.waypoints[:0], start, middle, to), start.cost+middle.cost
		}
	}
}

// relax makes small changes to the polyline for as long as they pay.
func (s *smoother) relax() {
	passes := maxPasses
	if s.fast && !s.uniform() {
		if passes = fastPasses; s.length*s.terrain.grid.perUnit > farWalk {
			passes = farPasses
		}
	}
	for range passes {
		s.pullStrings()
		if !s.improve() {
			return
		}
	}
	s.pullStrings()
}

// estimate fills in the segment from a waypoint to b, given its portals.
func (s *smoother) estimate(from *waypoint, b geom.Vec2) {
	s.estimator.estimate(s.costModel, from, b, s.portals[from.first:from.end], s.fast)
}

// estimateAll estimates the segments between some waypoints.
func (s *smoother) estimateAll(waypoints []waypoint) {
	for i := 1; i < len(waypoints); i++ {
		s.estimate(&waypoints[i-1], waypoints[i].at)
	}
}

// connect gives a waypoint a straight segment to another, and estimates it. It reports whether the way is clear.
func (s *smoother) connect(from, to *waypoint) bool {
	first := len(s.portals)
	portals, ok := s.terrain.raycastTo(s.portals, from.face, from.at, to.face, to.at)
	if !ok {
		s.portals = portals[:first]
		return false
	}
	s.portals, from.first, from.end = portals, int32(first), int32(len(portals))
	s.estimate(from, to.at)
	return true
}

// detour tries the way from one waypoint by p to another. It returns the first with its new segment,
// and a waypoint at p.
func (s *smoother) detour(from, to *waypoint, p geom.Vec2) (start, middle waypoint, ok bool) {
	start, middle = *from, waypoint{at: p}
	first := len(s.portals)
	s.portals, middle.face = s.terrain.raycast(s.portals, from.face, from.at, p)
	start.first, start.end = int32(first), int32(len(s.portals))
	if middle.face == none || !s.connect(&middle, to) {
		s.portals = s.portals[:first]
		return start, middle, false
	}
	s.estimate(&start, p)
	return start, middle, true
}
