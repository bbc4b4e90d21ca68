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
	fastPasses = 1
	// Past longWalk spacings, a walk on a large level is smoothed in fast mode. That keeps a corner which is
	// no wall's if it adds less than these shares to the length, on uniform ground and on any other.
	longWalk   = 7
	keptCorner = 0.005
	keptBend   = 0.01
)

// A smoother is the smoothing stage. It improves a [Polyline] in place, and keeps it walkable throughout.
type smoother struct {
	*costModel
	Polyline
	length float64 // of the first line

	estimator           estimator
	slider              slider
	rings               rings
	spare, trial, curve []waypoint
	moves               []curveMove
	openings            []opening
}

// smooth turns a walk of a corridor into a cheap polyline with few waypoints, which is valid until
// the next call. The cost of every change is estimated, so that none can pull the line back through
// what the search avoided.
func (s *smoother) smooth(c *corridor, l *leg) *Polyline {
	t := s.terrain
	start, end := waypoint{at: l.from.Pos.XZ(), face: l.from.face}, waypoint{at: l.to.XZ(), face: l.from.face}
	s.waypoints, s.portals, s.fast = s.waypoints[:0], append(s.portals[:0], c.portals[l.first:l.end]...), false
	if l.straight && s.close.below == 0 {
		start.end, start.length = int32(len(s.portals)), start.at.Dist(end.at)
		s.waypoints = append(s.waypoints, start, end)
		return &s.Polyline
	}
	s.prefetchPortals()
	if len(s.portals) > 0 {
		end.face = s.portals[len(s.portals)-1].across
	}
	switch {
	case s.close.reading != atNodesOnly && !l.straight:
		s.followSearch(start, c.vertices[l.first:l.end], end.at)
	case s.uniform():
		s.dropReturns(0, start.face)
		s.openPortals(0, end.at)
		s.waypoints = s.appendTaut(s.waypoints, &start, 0)
	default:
		if t.uniform {
			s.dropReturns(0, start.face)
		}
		s.slide(&start, end.at)
		s.waypoints = s.appendTaut(s.waypoints, &start, 0)
	}
	s.length = 0
	for i := range s.waypoints {
		s.length += s.waypoints[i].length
	}
	s.waypoints = append(s.waypoints, end)

	spacing := t.level.Spacing()
	s.fast = s.length > longWalk*spacing && t.isLarge() && s.close.reading == atNodesOnly && !s.close.refits
	if !s.fast {
		s.estimateAll(s.waypoints)
	}
	if !t.uniform {
		s.dropCrossings()
	}
	if s.fast {
		s.settle()
	} else if len(s.waypoints) <= 4 && s.hasField {
		s.tryDetours()
	}
	if s.close.reading != atNodesOnly {
		s.pullStrings()
	}
	s.relax()
	for round := 0; round < maxCurveRounds && s.hasField; round++ {
		saving := s.optimizeCurves()
		if saving == 0 {
			break
		}
		if s.relax(); s.fast || saving < costOf(s.waypoints)*tolerance {
			break
		}
	}
	return &s.Polyline
}

// followSearch starts the polyline at the vertices by which the search crossed.
func (s *smoother) followSearch(from waypoint, vertices []int32, end geom.Vec2) {
	for i, v := range vertices {
		next := waypoint{at: s.terrain.vertex(v).pos.XZ(), face: s.portals[i].across, portal: s.portals[i]}
		from.first, from.end, from.length = int32(i), int32(i+1), from.at.Dist(next.at)
		s.waypoints, from = append(s.waypoints, from), next
	}
	from.length = from.at.Dist(end)
	s.waypoints = append(s.waypoints, from)
}

// settle leaves to be improved only the waypoints between areas, and each run of those that the corridor
// holds where no wall does, unless it hardly lengthens the line.
func (s *smoother) settle() {
	waypoints, worth := s.waypoints, keptCorner*s.length
	if !s.uniform() {
		worth = keptBend * s.length
	}
	for i := 1; i < len(waypoints)-1; i++ {
		first, length := i, waypoints[i-1].length
		for ; waypoints[i].corner != 0 && !waypoints[i].atWall(); i++ {
			length += waypoints[i].length
		}
		for k := first; k < i && length-waypoints[first-1].at.Dist(waypoints[i].at) < worth; k++ {
			waypoints[k].converged = true
		}
		waypoints[i].converged = waypoints[i].atWall() || !s.onBorder(&waypoints[i-1], waypoints[i:i+1])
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
		passes = fastPasses
	}
	settled := s.fast
	for i := 1; i < len(s.waypoints)-1 && settled; i++ {
		settled = s.waypoints[i].converged
	}
	if settled {
		return
	}
	if s.uniform() {
		s.estimateRest(s.waypoints) // string pulling needs to know that they are constant
	}
	for range passes {
		if improved := s.improve(); !s.pullStrings() && !improved {
			return
		}
	}
}

// estimate fills in the segment from a waypoint to b, given its portals.
func (s *smoother) estimate(from *waypoint, b geom.Vec2) {
	s.estimator.estimate(s.costModel, from, b, s.portals[from.first:from.end])
}

// estimateAll estimates the segments between some waypoints.
func (s *smoother) estimateAll(waypoints []waypoint) {
	for i := 1; i < len(waypoints); i++ {
		s.estimate(&waypoints[i-1], waypoints[i].at)
	}
}

// estimateRest estimates those of the segments between some waypoints that have not been.
func (s *smoother) estimateRest(waypoints []waypoint) {
	for i := 1; i < len(waypoints); i++ {
		if !waypoints[i-1].estimated {
			s.estimate(&waypoints[i-1], waypoints[i].at)
		}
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
