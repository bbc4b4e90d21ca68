package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// These bound the passes of refinement. The polyline is walkable after any of them.
const (
	maxRerouteRounds = 3
	maxPolishPasses  = 4
)

// refine improves the stretches of the polyline that come near fine sources, on the exact field.
func (s *smoother) refine() {
	c := &s.close
	defer func(before reading) { c.reading = before }(c.reading)
	for _, i := range c.touched {
		c.sources[i].touched = false
	}
	c.touched, c.reading = c.touched[:0], roughly
	s.estimateAll(s.waypoints)
	s.waypoints[len(s.waypoints)-1].segment = segment{}
	if !slices.ContainsFunc(s.waypoints, func(w waypoint) bool { return w.nearSource }) {
		return
	}
	forPolish := max(c.work, 0) / 2
	c.work -= forPolish
	s.rings.reset()
	for round := 0; round < maxRerouteRounds && c.work > 0; round++ {
		if !s.rings.extend(s.costModel) && round > 0 {
			break
		}
		s.rerouteAll()
	}

	c.reading, c.work = closely, max(c.work, 0)+forPolish
	for i := range len(s.waypoints) - 1 {
		w := &s.waypoints[i]
		if w.converged = false; w.nearSource {
			s.estimate(w, s.waypoints[i+1].at)
		}
	}
	for pass := 0; pass < maxPolishPasses && c.work > 0 && s.polish(); pass++ {
	}
}

// polish drops or nudges the waypoints near sources, and bends the segments between them. It reports
// whether anything changed.
func (s *smoother) polish() (changed bool) {
	waypoints := s.waypoints
	out := append(s.spare[:0], waypoints[0])
	for i := 1; i < len(waypoints); i++ {
		prev, here := &out[len(out)-1], waypoints[i]
		if i < len(waypoints)-1 && !here.converged && (prev.nearSource || here.nearSource) && s.close.work > 0 {
			next, straight := &waypoints[i+1], *prev
			if s.connect(&straight, next) && straight.cost <= prev.cost+here.cost+float64(s.worth()/2) {
				*prev = straight
				prev.converged, next.converged, changed = false, false, true
				continue
			}
			if here.converged = true; s.nudge(prev, &here, next, prev.cost+here.cost) {
				prev.converged, next.converged, changed = false, false, true
			}
		}
		if prev.nearSource && !prev.straight && s.close.work > 0 {
			start := *prev
			if middle, ok := s.bend(&start, &here); ok {
				*prev = start
				prev.converged, here.converged, changed = false, false, true
				out = append(out, middle)
			} else {
				prev.straight = true
			}
		}
		out = append(out, here)
	}
	s.waypoints, s.spare = out, waypoints
	return changed
}

// worth returns the saving that is worth a change near a source.
func (s *smoother) worth() float64 {
	return float64(2 * tolerance * max(s.length, s.terrain.level.Metre()) * s.terrain.cheapest)
}

// nearest returns the closest to a segment, for its range, of the sources that estimates have crossed.
func (s *smoother) nearest(a, b geom.Vec2) Source {
	best, least := Source{a.Lerp(b, 0.5).At(0), s.terrain.level.Spacing()}, 2.0
	for _, i := range s.close.touched {
		source := s.close.sources[i].Source
		if ranges := source.At.XZ().Closest(a, b).Dist(source.At.XZ()) / source.Range; ranges < least {
			best, least = source, ranges
		}
	}
	return best
}

// bend tries a waypoint on a segment that pays more than the least rate, beside the source that it passes closest to.
func (s *smoother) bend(from, to *waypoint) (middle waypoint, ok bool) {
	if from.cost-float64(s.leastRate()*from.length) < 4*s.worth() {
		return middle, false
	}
	source := s.nearest(from.at, to.at)
	if from.length < source.Range/4 {
		return middle, false
	}
	middle.at = from.at.Lerp(to.at, geom.Clamp(source.At.XZ().Project(from.at, to.at), 0.02, 0.98))
	if middle.at.Within(from.at, source.Range/4) || middle.at.Within(to.at, source.Range/4) {
		middle.at = from.at.Lerp(to.at, min(0.5, source.Range/from.length))
		if source.At.XZ().Project(from.at, to.at) > 0.5 {
			middle.at = to.at.Lerp(from.at, min(0.5, source.Range/from.length))
		}
	}
	return middle, s.nudge(from, &middle, to, from.cost-s.worth())
}

func (s *smoother) leastRate() float64 { return s.terrain.cheapest * rate(s.lowest) }

// nudge moves a waypoint between two others by ever smaller steps, while that takes their cost further
// below least. It reports whether it did. The field may have cliffs, so it uses no gradient.
func (s *smoother) nudge(from, here, to *waypoint, least float64) (moved bool) {
	scale := s.nearest(here.at, here.at).Range
	along := to.at.Sub(from.at)
	if along.Len() < s.terrain.inset {
		return false
	}
	along = along.Scale(1 / along.Len())
	ways := [...]geom.Vec2{along.Left(), along.Left().Scale(-1), along, along.Scale(-1)}
	for step, tries := scale/4, 0; step > scale/40 && tries < 12 && s.close.work > 0; tries++ {
		better := false
		for k, way := range ways {
			if k >= 2 {
				way = way.Scale(2)
			}
			p, toBeat := here.at.Add(way.Scale(step)), least-float64(s.worth()/8)
			if float64(s.leastRate()*(p.Dist(from.at)+p.Dist(to.at))) >= toBeat {
				continue
			}
			if start, middle, ok := s.detour(from, to, p); ok && start.cost+middle.cost < toBeat {
				*from, *here, least, better = start, middle, start.cost+middle.cost, true
				break
			}
		}
		if moved = moved || better; !better {
			step /= 2
		}
	}
	return moved
}
