package route

import "math"

const (
	// tolerance is the share of a walk's length that a waypoint must save to be kept.
	tolerance = 0.0002
	// These bound the passes over a band. It is walkable after any of them.
	mostPasses  = 12
	roughPasses = 2
	farPasses   = 1
	// Past these lengths, in spacings, a walk is worked on less finely, and less still.
	longWalk = 10
	farWalk  = 64
)

// straighten turns a band that follows the coarse way into a cheap one with few bends. Every
// change is priced, so it cannot pull the band back through what the search avoided.
func (s *Searcher) straighten() {
	s.length = 0
	for i := 1; i < len(s.bends); i++ {
		s.length += s.bends[i].at.dist(s.bends[i-1].at)
	}
	spacing := s.terrain.level.Spacing()
	s.rough = s.length > longWalk*spacing && s.terrain.pitch > max(3*spacing, 8*s.terrain.level.Metre())
	switch {
	case s.even():
		s.priceAll(s.bends)
	case s.rough:
		s.slide(1)
	default:
		s.slide(2)
	}
	if len(s.bends) <= 4 && s.reader.avoid != nil {
		s.swerve()
	}
	s.relax()
	for round := 0; round < mostBowRounds && s.reader.avoid != nil; round++ {
		before := costOf(s.bends)
		if !s.settleBows() {
			break
		}
		if s.relax(); s.rough || costOf(s.bends) > before*(1-tolerance) {
			break
		}
	}
}

// relax makes small changes to the band for as long as they pay.
func (s *Searcher) relax() {
	passes := mostPasses
	if s.rough && !s.even() {
		if passes = roughPasses; s.length*s.terrain.grid.perUnit > farWalk {
			passes = farPasses
		}
	}
	for range passes {
		s.tauten()
		if !s.improve() {
			return
		}
	}
	s.tauten()
}

// slack returns the saving that is worth a waypoint on a leg.
func (s *Searcher) slack(l *leg) float64 { return tolerance * s.length * l.mean }

// worth returns the saving that a change to a leg must promise to be tried.
func (s *Searcher) worth(l *leg) float64 {
	if s.rough {
		return 16 * s.slack(l)
	}
	return 3 * s.slack(l)
}

// improve tries to drop or else move each bend that is not settled, and to split the legs
// between those that are left. It reports whether anything changed.
func (s *Searcher) improve() (changed bool) {
	bends := s.bends
	last := len(bends) - 1
	out := append(s.spare[:0], bends[0])
	dropped := false
	var j int
	for i := 1; i < last; i = j {
		// The bends on the portals that fan out from one corner go together.
		settled := bends[i].settled
		for j = i + 1; j < last && bends[j-1].length < 4*s.terrain.inset; j++ {
			settled = settled && bends[j].settled
		}
		prev, knot, next := &out[len(out)-1], bends[i:j], &bends[j]
		switch {
		case settled || dropped:
			// Waiting a pass after each drop keeps a long straight from being priced over and over.
			out, dropped = append(out, knot...), false
			continue
		case s.drop(prev, knot, next):
			dropped = true
		default:
			moved, ok := s.move(prev, knot, next)
			if !ok {
				for k := range knot {
					knot[k].settled = true
				}
				out, ok = s.split(out, &knot[0])
				changed = changed || ok
				out = append(out, knot...)
				continue
			}
			out = append(out, moved)
		}
		prev.settled, next.settled, changed = false, false, true
	}
	out, ok := s.split(out, &bends[last])
	s.bends, s.spare = append(out, bends[last]), bends
	return changed || ok
}

// forces returns how the cost of two legs grows as the knot between them moves, and how fast
// that grows for a move across them.
func forces(prev *bend, knot []bend, next *bend) (gradient point, stiffness float64) {
	at, on := knot[0].at, &knot[len(knot)-1]
	in, out := prev.mean/prev.length, on.mean/on.length
	gradient = at.sub(prev.at).scale(in).add(at.sub(next.at).scale(out))
	return gradient.add(prev.atEnd).add(on.atStart), in + out
}

// drop joins prev straight to next, if that costs hardly more than the way by the knot.
func (s *Searcher) drop(prev *bend, knot []bend, next *bend) bool {
	on := &knot[len(knot)-1]
	if s.rough && s.terrain.walledAt(on) && on.at.sub(prev.at).cross(next.at.sub(on.at))*float64(on.corner) > 0 {
		return false // it turns round a wall, and only a small one could be passed on the other side
	}
	slack := float64((float64(s.slack(&prev.leg)) + float64(s.slack(&on.leg))) / 2)
	if !s.even() {
		gradient, stiffness := forces(prev, knot, next)
		move := on.at.onto(prev.at, next.at).sub(on.at)
		if rise := gradient.dot(move) + float64(stiffness*move.dot(move)/2); rise > 4*slack || s.rough && rise > 1.5*slack {
			return false
		}
	}
	trial := *prev
	if !s.connect(&trial, next) || trial.cost > prev.cost+costOf(knot)+slack {
		return false
	}
	*prev = trial
	return true
}

// move replaces a knot by a bend in a cheaper place, if it finds one by Newton's method.
func (s *Searcher) move(prev *bend, knot []bend, next *bend) (bend, bool) {
	t, on := s.terrain, &knot[len(knot)-1]
	if prev.length < t.inset || on.length < t.inset {
		return bend{}, false
	}
	in, out := knot[0].at.sub(prev.at).scale(1/prev.length), next.at.sub(on.at).scale(1/on.length)
	way := in.add(out).left()
	border := on.side != none && t.areaCosts[t.faces[on.face].area] != t.areaCosts[t.faces[s.faceBefore(prev, knot)].area]
	if border && on.corner == 0 {
		way = t.sides[on.side].b.sub(t.sides[on.side].a)
	}
	way = way.scale(1 / way.length())
	gradient, _ := forces(prev, knot, next)
	force := -gradient.dot(way)
	if force < 0 {
		way, force = way.scale(-1), -force
	}
	if t.walledAt(on) && way.cross(in)*float64(on.corner) < 0 {
		return bend{}, false
	}
	across := func(u point) float64 { return max(u.cross(way)*u.cross(way), 0.01) }
	stiffness := across(in)*prev.mean/prev.length + across(out)*on.mean/on.length
	step := min(force/stiffness, max(prev.length, on.length)/2)

	// A bend in the open on even ground has no reason to be there, however little it costs.
	// Any move frees it for the next tautening.
	worth := s.worth(&on.leg)
	if prev.flat && on.flat && prev.mean == on.mean {
		if worth, step = 0, step/2; on.corner == 0 && (s.even() || s.rough) {
			return bend{}, false
		}
	}
	start, moved, ok := s.descend(prev, next, on.at, way, prev.cost+costOf(knot), force, step, worth)
	if ok {
		*prev = start
		if border && on.corner == 0 && moved.face == on.face {
			moved.side = on.side
		}
	}
	return moved, ok
}

// faceBefore returns the face that the band is in just before it crosses into a knot's last.
func (s *Searcher) faceBefore(prev *bend, knot []bend) int32 {
	if len(knot) > 1 {
		prev = &knot[len(knot)-2]
	}
	if prev.end-prev.first < 2 {
		return prev.face
	}
	return s.terrain.sides[s.portals[prev.end-2]].across
}

// descend looks along a line from p for a bend that takes the cost between two others below old.
// The cost falls by force for each unit at first. It gives up on savings below worth.
func (s *Searcher) descend(from, to *bend, p, way point, old, force, step, worth float64) (start, middle bend, ok bool) {
	for try := 0; try < 3 && force*step/2 > worth && step > 8*s.terrain.inset; try++ {
		if start, middle, ok = s.detour(from, to, p.add(way.scale(step))); !ok {
			step /= 4
			continue
		}
		rise := start.cost + middle.cost - old
		if rise < -worth/2 {
			return start, middle, true
		}
		// This is the low point of the parabola through what is now known.
		step = min(force*step*step/(2*(rise+float64(force*step))), step/2)
	}
	return start, middle, false
}

// split adds a bend to the leg from the last of out to next, if the field pushes its middle aside.
func (s *Searcher) split(out []bend, next *bend) ([]bend, bool) {
	prev := &out[len(out)-1]
	if prev.flat || prev.length < s.terrain.level.Spacing() {
		return out, false
	}
	way := next.at.sub(prev.at).left().scale(1 / prev.length)
	force := -prev.atMiddle.dot(way)
	if force < 0 {
		way, force = way.scale(-1), -force
	}
	step := min(force*prev.length/(4*prev.mean), prev.length/2)
	start, middle, ok := s.descend(prev, next, prev.at.lerp(next.at, 0.5), way, prev.cost, force, step, s.worth(&prev.leg))
	if !ok {
		prev.atMiddle = point{}
		return out, false
	}
	*prev = start
	prev.settled, next.settled = false, false
	return append(out, middle), true
}

// swerve tries a few wide detours on a band so short that the coarse search had little to choose
// from. They get it off the crest of a threat, where the field pushes neither way.
func (s *Searcher) swerve() {
	from, to := s.bends[0], s.bends[len(s.bends)-1]
	least := costOf(s.bends) - s.worth(&from.leg)
	if math.IsNaN(least) || least <= s.terrain.cheapest*rate(s.lowest)*from.at.dist(to.at)*1.1 {
		return
	}
	centre, aside := from.at.lerp(to.at, 0.5), to.at.sub(from.at).left()
	for _, share := range [...]float64{0.25, -0.25, 0.5, -0.5} {
		start, middle, ok := s.detour(&from, &to, centre.add(aside.scale(share)))
		if ok && start.cost+middle.cost < least {
			s.bends, least = append(s.bends[:0], start, middle, to), start.cost+middle.cost
		}
	}
}
