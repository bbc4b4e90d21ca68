package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// slack returns the saving that is worth a waypoint on a segment.
func (s *smoother) slack(seg *segment) float64 { return tolerance * s.length * seg.mean }

// minSaving returns the saving that a change to a segment must promise to be tried.
func (s *smoother) minSaving(seg *segment) float64 {
	if s.fast {
		return 16 * s.slack(seg)
	}
	return 3 * s.slack(seg)
}

// improve tries to drop or else move each waypoint that has not converged, and to split the segments
// between those that are left. It reports whether anything changed.
func (s *smoother) improve() (changed bool) {
	waypoints := s.waypoints
	last := len(waypoints) - 1
	out := append(s.spare[:0], waypoints[0])
	dropped := false
	var j int
	for i := 1; i < last; i = j {
		// The waypoints on the portals that fan out from one corner go together.
		converged := waypoints[i].converged
		for j = i + 1; j < last && waypoints[j-1].length < 4*s.terrain.inset; j++ {
			converged = converged && waypoints[j].converged
		}
		prev, fan, next := &out[len(out)-1], waypoints[i:j], &waypoints[j]
		// Waiting a pass after each drop keeps a long straight from being estimated over and over.
		if converged || dropped || s.fast && fan[len(fan)-1].turnsRoundWall(prev.at, next.at) {
			out, dropped = append(out, fan...), false
			continue
		}
		if !prev.estimated {
			s.estimate(prev, fan[0].at)
		}
		switch s.estimateRest(waypoints[i : j+1]); {
		case s.drop(prev, fan, next):
			dropped = true
		default:
			moved, ok := s.move(prev, fan, next)
			if !ok {
				for k := range fan {
					fan[k].converged = true
				}
				out, ok = s.split(out, &fan[0])
				changed = changed || ok
				out = append(out, fan...)
				continue
			}
			out = append(out, moved)
		}
		prev.converged, next.converged, changed = false, false, true
	}
	out, ok := s.split(out, &waypoints[last])
	s.waypoints, s.spare = append(out, waypoints[last]), waypoints
	return changed || ok
}

// derivatives returns how the cost of two segments grows as the fan between them moves, and how fast
// that grows for a move across them.
func derivatives(prev *waypoint, fan []waypoint, next *waypoint) (gradient geom.Vec2, stiffness float64) {
	at, on := fan[0].at, &fan[len(fan)-1]
	in, out := prev.mean/prev.length, on.mean/on.length
	gradient = at.Sub(prev.at).Scale(in).Add(at.Sub(next.at).Scale(out))
	return gradient.Add(prev.atEnd).Add(on.atStart), in + out
}

// drop joins prev straight to next, if that costs hardly more than the way by the fan.
func (s *smoother) drop(prev *waypoint, fan []waypoint, next *waypoint) bool {
	on := &fan[len(fan)-1]
	slack := float64((float64(s.slack(&prev.segment)) + float64(s.slack(&on.segment))) / 2)
	if !s.uniform() {
		gradient, stiffness := derivatives(prev, fan, next)
		move := on.at.Closest(prev.at, next.at).Sub(on.at)
		if rise := gradient.Dot(move) + float64(stiffness*move.Dot(move)/2); rise > 4*slack || s.fast && rise > 1.5*slack {
			return false
		}
	}
	if s.uniform() {
		s.prefetchFaces(s.portals[prev.first:prev.end], s.portals[on.first:on.end])
	}
	trial := *prev
	if !s.connect(&trial, next) || trial.cost > prev.cost+costOf(fan)+slack {
		return false
	}
	*prev = trial
	return true
}

// dropCrossings takes out each two waypoints in a row that are on borders between areas, if the straight line
// is as cheap. Where a walk crosses a costly strip, each holds the other too firmly to be moved alone.
func (s *smoother) dropCrossings() {
	for i := 1; i+2 < len(s.waypoints); i++ {
		run := s.waypoints[i-1 : i+3]
		if !s.onBorder(&run[0], run[1:2]) || !s.onBorder(&run[1], run[2:3]) {
			continue
		}
		s.estimateRest(run)
		if trial := run[0]; s.connect(&trial, &run[3]) && trial.cost <= costOf(run[:3]) {
			run[0], s.waypoints, i = trial, slices.Delete(s.waypoints, i, i+2), i-1
		}
	}
}

// move replaces a fan by a waypoint in a cheaper place, if it finds one by Newton's method.
func (s *smoother) move(prev *waypoint, fan []waypoint, next *waypoint) (waypoint, bool) {
	t, on := s.terrain, &fan[len(fan)-1]
	if prev.length < t.inset || on.length < t.inset {
		return waypoint{}, false
	}
	in, out := fan[0].at.Sub(prev.at).Scale(1/prev.length), next.at.Sub(on.at).Scale(1/on.length)
	way := in.Add(out).Left()
	border := s.onBorder(prev, fan) && (on.corner == 0 || on.atWall())
	if border {
		way = on.portal.b.Sub(on.portal.a)
	}
	way = way.Scale(1 / way.Len())
	gradient, _ := derivatives(prev, fan, next)
	force := -gradient.Dot(way)
	if force < 0 {
		way, force = way.Scale(-1), -force
	}
	if on.atWall() && way.Cross(in)*float64(on.corner) < 0 {
		return waypoint{}, false
	}
	across := func(u geom.Vec2) float64 { return max(u.Cross(way)*u.Cross(way), 0.01) }
	stiffness := across(in)*prev.mean/prev.length + across(out)*on.mean/on.length
	step := min(force/stiffness, max(prev.length, on.length)/2)

	// A waypoint in the open on uniform ground has no reason to be there, however little it costs.
	// Any move frees it for the next string pulling.
	minSaving := s.minSaving(&on.segment)
	if border && !s.fast {
		minSaving /= 16 // the cost is nearly level along a border, so the best place is otherwise missed by far
	}
	if prev.constant && on.constant && prev.mean == on.mean {
		if minSaving, step = 0, step/2; on.corner == 0 && (s.uniform() || s.fast) {
			return waypoint{}, false
		}
	}
	start, moved, ok := s.lineSearch(prev, next, on.at, way, prev.cost+costOf(fan), force, step, minSaving)
	// A wall along either segment stops that move. A short one along the segment still gets round a corner that is no wall's.
	for _, along := range [...]geom.Vec2{in.Scale(-1), out} {
		if !ok && minSaving == 0 && on.corner != 0 && !on.atWall() {
			start, moved, ok = s.lineSearch(prev, next, on.at, along, prev.cost+costOf(fan), -gradient.Dot(along), 256*t.inset, 0)
		}
	}
	if ok {
		// A raycast to a point on a portal stops short of crossing it.
		if border && start.end == moved.first && moved.first < moved.end && s.portals[moved.first] == on.portal {
			start.end, moved.first, moved.face = start.end+1, moved.first+1, on.face
		}
		*prev = start
		if border && moved.face == on.face {
			moved.portal = on.portal
		}
	}
	return moved, ok
}

// onBorder reports whether the last of a fan is on a portal between areas that differ in cost.
func (s *smoother) onBorder(prev *waypoint, fan []waypoint) bool {
	t, on := s.terrain, &fan[len(fan)-1]
	return !t.uniform && on.portal != nil && t.areaCosts[t.face(on.face).area] != t.areaCosts[t.face(s.faceBefore(prev, fan)).area]
}

// faceBefore returns the face that the polyline is in just before it crosses into a fan's last.
func (s *smoother) faceBefore(prev *waypoint, fan []waypoint) int32 {
	if len(fan) > 1 {
		prev = &fan[len(fan)-2]
	}
	if prev.end-prev.first < 2 {
		return prev.face
	}
	return s.portals[prev.end-2].across
}

// lineSearch looks along a line from p for a waypoint that takes the cost between two others below old.
// The cost falls by force for each unit at first. It gives up on savings below minSaving.
func (s *smoother) lineSearch(from, to *waypoint, p, way geom.Vec2, old, force, step, minSaving float64) (start, middle waypoint, ok bool) {
	for try := 0; try < 3 && force*step/2 > minSaving && step > 8*s.terrain.inset; try++ {
		if start, middle, ok = s.detour(from, to, p.Add(way.Scale(step))); !ok {
			step /= 4
			continue
		}
		rise := start.cost + middle.cost - old
		if rise < -minSaving/2 {
			return start, middle, true
		}
		// This is the low point of the parabola through what is now known.
		step = min(force*step*step/(2*(rise+float64(force*step))), step/2)
	}
	return start, middle, false
}

// split adds a waypoint to the segment from the last of out to next, if the field pushes its middle aside.
func (s *smoother) split(out []waypoint, next *waypoint) ([]waypoint, bool) {
	prev := &out[len(out)-1]
	if prev.constant || !prev.estimated || prev.length < s.terrain.level.Spacing() {
		return out, false
	}
	way := next.at.Sub(prev.at).Left().Scale(1 / prev.length)
	force := -prev.atMiddle.Dot(way)
	if force < 0 {
		way, force = way.Scale(-1), -force
	}
	step := min(force*prev.length/(4*prev.mean), prev.length/2)
	start, middle, ok := s.lineSearch(prev, next, prev.at.Lerp(next.at, 0.5), way, prev.cost, force, step, s.minSaving(&prev.segment))
	if !ok {
		prev.atMiddle = geom.Vec2{}
		return out, false
	}
	*prev = start
	prev.converged, next.converged = false, false
	return append(out, middle), true
}
