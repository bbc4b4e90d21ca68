package route

// tauten pulls tight each stretch of the band along which the rate doesn't change,
// if any of it has changed since it was last settled.
func (s *Searcher) tauten() {
	bends, out := s.bends, s.spare[:0]
	last := len(bends) - 1
	for i := 0; i < last; {
		j := i + 1
		for j < last && bends[i].flat && bends[j].flat && bends[j].mean == bends[i].mean {
			j++
		}
		out = s.appendTaut(out, bends[i:j+1])
		i = j
	}
	s.bends, s.spare = append(out, bends[last]), bends
}

// appendTaut appends all but the last of a run of bends, pulled tight. Where that would draw the
// band onto dearer ground, it tries each half instead.
func (s *Searcher) appendTaut(out, run []bend) []bend {
	last := len(run) - 1
	settled := true
	for i := 1; i < last; i++ {
		settled = settled && run[i].settled
	}
	if settled {
		return append(out, run[:last]...)
	}
	s.funnel(run)
	s.priceAll(s.taut)
	if taut := s.taut[:len(s.taut)-1]; s.even() || costOf(taut) <= costOf(run[:last])*(1+1e-9) {
		s.keepSettled(run)
		return append(out, taut...)
	}
	out = s.appendTaut(out, run[:last/2+1])
	return s.appendTaut(out, run[last/2:])
}

// keepSettled marks the bends of s.taut that were settled in run and have the same neighbours.
func (s *Searcher) keepSettled(run []bend) {
	const lookAhead = 8
	from := 1
	for i := 1; i < len(s.taut)-1; i++ {
		for j := from; j < min(from+lookAhead, len(run)-1); j++ {
			if run[j].at == s.taut[i].at {
				s.taut[i].settled = run[j].settled && run[j-1].at == s.taut[i-1].at && run[j+1].at == s.taut[i+1].at
				from = j + 1
				break
			}
		}
	}
}

// funnel sets s.taut to the shortest line through the portals of a run of bends, not yet priced.
func (s *Searcher) funnel(run []bend) {
	t := s.terrain
	start, end := &run[0], &run[len(run)-1]
	portals := s.appendCorridor(run)
	s.rungs = resized(s.rungs, len(s.portals[portals:])+1)
	for i, portal := range s.portals[portals:] {
		s.rungs[i].right, s.rungs[i].left = t.ends(portal)
	}
	s.rungs[len(s.rungs)-1].right, s.rungs[len(s.rungs)-1].left = end.at, end.at

	s.taut = append(s.taut[:0], *start)
	s.taut[0].first = portals
	for apex, from := start.at, 0; ; {
		i, corner := nextCorner(apex, s.rungs, from)
		last := &s.taut[len(s.taut)-1]
		if i >= len(s.rungs)-1 {
			last.end = int32(len(s.portals))
			s.taut = append(s.taut, *end)
			return
		}
		apex, from = s.rungs[i].right, i+1
		if corner > 0 {
			apex = s.rungs[i].left
		}
		next := portals + int32(from)
		last.end = next
		portal := s.portals[next-1]
		s.taut = append(s.taut, bend{at: apex, face: t.sides[portal].across, side: portal, corner: corner, leg: leg{first: next}})
	}
}

// appendCorridor appends a run's portals to s.portals, less those that are crossed only to come
// straight back, and returns where they begin.
func (s *Searcher) appendCorridor(run []bend) int32 {
	begin := len(s.portals)
	faces := append(s.corridor[:0], run[0].face)
	for i := range len(run) - 1 {
		for k := run[i].first; k < run[i].end; k++ {
			portal := s.portals[k]
			if next := s.terrain.sides[portal].across; len(faces) > 1 && faces[len(faces)-2] == next {
				faces, s.portals = faces[:len(faces)-1], s.portals[:len(s.portals)-1]
			} else {
				faces, s.portals = append(faces, next), append(s.portals, portal)
			}
		}
	}
	s.corridor = faces
	return int32(begin)
}

// nextCorner narrows the view from apex through rungs[from:] until it closes, and returns the rung
// whose end closed it: -1 for its right and 1 for its left. If it never does, that is the last rung.
func nextCorner(apex point, rungs []rung, from int) (index int, corner int8) {
	right, left := rungs[from].right.sub(apex), rungs[from].left.sub(apex)
	if from+1 < len(rungs) && right.cross(left) <= 0 && right.dot(left) <= 0 {
		// The apex is on the first rung, which then hides nothing.
		return nextCorner(apex, rungs, from+1)
	}
	rightAt, leftAt := from, from
	for i := from + 1; i < len(rungs); i++ {
		r, l := rungs[i].right.sub(apex), rungs[i].left.sub(apex)
		if right.cross(r) >= 0 {
			if left.cross(r) > 0 {
				return leftAt, 1
			}
			right, rightAt = r, i
		}
		if left.cross(l) <= 0 {
			if right.cross(l) < 0 {
				return rightAt, -1
			}
			left, leftAt = l, i
		}
	}
	return len(rungs) - 1, 0
}
