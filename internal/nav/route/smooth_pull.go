package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// pullStrings pulls tight each stretch of the polyline along which the rate doesn't change, between
// the walls that it turns round. It reports whether that saved anything.
func (s *smoother) pullStrings() (saved bool) {
	waypoints, out := s.waypoints, s.spare[:0]
	last, copied := len(waypoints)-1, 0
	var j int
	for i := 0; i < last; i = j {
		for j = i + 1; j < last && waypoints[i].constant && waypoints[j].constant && waypoints[j].mean == waypoints[i].mean; j++ {
			if waypoints[j].turnsRoundWall(waypoints[j-1].at, waypoints[j+1].at) {
				break
			}
		}
		if isSettled(waypoints[i+1 : j]) {
			continue
		}
		out = append(out, waypoints[copied:i]...)
		first := len(out)
		out, copied = s.appendPulled(out, waypoints[i:j+1]), j
		if costOf(out[first:]) < costOf(waypoints[i:j])*(1-1e-9) {
			out[first].converged, waypoints[j].converged, saved = false, false, true
		}
	}
	if copied > 0 {
		s.waypoints, s.spare = append(out, waypoints[copied:]...), waypoints
	}
	return saved
}

// isSettled reports whether pulling at some waypoints that turn round no wall would be in vain.
func isSettled(waypoints []waypoint) bool {
	for i := range waypoints {
		if !waypoints[i].converged || waypoints[i].atWall() {
			return false
		}
	}
	return true
}

// appendPulled appends all but the last of a run of waypoints, pulled tight. Where that would draw the
// polyline onto costlier ground, it tries each half instead.
func (s *smoother) appendPulled(out, run []waypoint) []waypoint {
	last, before := len(run)-1, len(out)
	if last == 1 {
		return append(out, run[0])
	}
	first := len(s.portals)
	for i := range last {
		s.portals = append(s.portals, s.portals[run[i].first:run[i].end]...)
	}
	s.dropReturns(first, run[0].face)
	s.openPortals(first, run[last].at)
	out = append(s.appendTaut(out, &run[0], int32(first)), run[last])
	s.estimateAll(out[before:])
	if out = out[:len(out)-1]; s.uniform() || costOf(out[before:]) <= costOf(run[:last])*(1+1e-9) {
		return out
	}
	return s.appendPulled(s.appendPulled(out[:before], run[:last/2+1]), run[last/2:])
}

// dropReturns takes out of s.portals, from first on, those that are crossed only to come straight back.
// A funnel cannot turn round.
func (s *smoother) dropReturns(first int, face int32) {
	portals, before, here := s.portals[first:], int32(none), face
	for i := 0; i < len(portals); i++ {
		if next := portals[i].across; next != before {
			before, here = here, next
			continue
		}
		portals, here, before, i = slices.Delete(portals, i-1, i+1), before, none, i-2
		if i > 0 {
			before = portals[i-1].across
		} else if i == 0 {
			before = face
		}
	}
	s.portals = s.portals[:first+len(portals)]
}

// openPortals sets s.openings to s.portals from first on, and then a point.
func (s *smoother) openPortals(first int, end geom.Vec2) {
	m, portals := s.terrain.mesh, s.portals[first:]
	s.openings = resized(s.openings, len(portals)+1)
	for i, portal := range portals {
		m.setOpening(&s.openings[i], portal, first+i+1)
	}
	s.openings[len(portals)] = opening{right: end, left: end, crossed: int32(len(s.portals))}
}
