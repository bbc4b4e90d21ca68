package route

// pullStrings pulls tight each stretch of the polyline along which the rate doesn't change,
// if any of it has changed since it last converged.
func (s *smoother) pullStrings() {
	waypoints, out := s.waypoints, s.spare[:0]
	last := len(waypoints) - 1
	for i := 0; i < last; {
		j := i + 1
		for j < last && waypoints[i].constant && waypoints[j].constant && waypoints[j].mean == waypoints[i].mean {
			j++
		}
		out = s.appendPulled(out, waypoints[i:j+1])
		i = j
	}
	s.waypoints, s.spare = append(out, waypoints[last]), waypoints
}

// appendPulled appends all but the last of a run of waypoints, pulled tight. Where that would draw the
// polyline onto costlier ground, it tries each half instead.
func (s *smoother) appendPulled(out, run []waypoint) []waypoint {
	last := len(run) - 1
	converged := true
	for i := 1; i < last; i++ {
		converged = converged && run[i].converged
	}
	if converged {
		return append(out, run[:last]...)
	}
	s.funnel(run)
	s.estimateAll(s.trial)
	if pulled := s.trial[:len(s.trial)-1]; s.uniform() || costOf(pulled) <= costOf(run[:last])*(1+1e-9) {
		s.keepConverged(run)
		return append(out, pulled...)
	}
	out = s.appendPulled(out, run[:last/2+1])
	return s.appendPulled(out, run[last/2:])
}

// keepConverged marks the waypoints of s.trial that had converged in run and have the same neighbours.
func (s *smoother) keepConverged(run []waypoint) {
	const lookAhead = 8
	from := 1
	for i := 1; i < len(s.trial)-1; i++ {
		for j := from; j < min(from+lookAhead, len(run)-1); j++ {
			if run[j].at == s.trial[i].at {
				s.trial[i].converged = run[j].converged && run[j-1].at == s.trial[i-1].at && run[j+1].at == s.trial[i+1].at
				from = j + 1
				break
			}
		}
	}
}

// funnel sets s.trial to the shortest line through the portals of a run of waypoints, not yet estimated.
func (s *smoother) funnel(run []waypoint) {
	t := s.terrain
	start, end := &run[0], &run[len(run)-1]
	portals := s.appendPortals(run)
	s.openings = resized(s.openings, len(s.portals[portals:])+1)
	for i, portal := range s.portals[portals:] {
		s.openings[i] = t.opening(portal)
	}
	s.openings[len(s.openings)-1] = opening{end.at, end.at}

	s.trial = append(s.trial[:0], *start)
	s.trial[0].first = portals
	for apex, from := start.at, 0; ; {
		i, corner := nextCorner(apex, s.openings, from)
		last := &s.trial[len(s.trial)-1]
		if i >= len(s.openings)-1 {
			last.end = int32(len(s.portals))
			s.trial = append(s.trial, *end)
			return
		}
		apex, from = s.openings[i].end(corner), i+1
		next := portals + int32(from)
		last.end = next
		portal := s.portals[next-1]
		s.trial = append(s.trial, waypoint{at: apex, face: portal.across, portal: portal, corner: corner, segment: segment{first: next}})
	}
}

// appendPortals appends a run's portals to s.portals, less those that are crossed only to come
// straight back, and returns where they begin.
func (s *smoother) appendPortals(run []waypoint) int32 {
	begin := len(s.portals)
	faces := append(s.faces[:0], run[0].face)
	for i := range len(run) - 1 {
		for k := run[i].first; k < run[i].end; k++ {
			portal := s.portals[k]
			if next := portal.across; len(faces) > 1 && faces[len(faces)-2] == next {
				faces, s.portals = faces[:len(faces)-1], s.portals[:len(s.portals)-1]
			} else {
				faces, s.portals = append(faces, next), append(s.portals, portal)
			}
		}
	}
	s.faces = faces
	return int32(begin)
}
