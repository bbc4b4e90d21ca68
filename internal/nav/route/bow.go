package route

import "math"

// Moving one bend at a time settles a long curve over open ground very slowly, as each is held
// back by its neighbours. This file moves all the bends of such a bow together.

const (
	// A bow is at least this many of the network's pitches long, and this share of a rough walk.
	// A shorter one has too few bends to need it, or too little to gain.
	shortestBow   = 6
	leastBowShare = 0.5
	// A bow is cut into about this many legs, none shorter than a spacing. A rough one gets half as many.
	bowLegs = 48
	// A bow gets this many steps of Newton's method at most, and no more once one would save
	// less than this share of its cost.
	mostBowSteps = 16
	bowPrecision = 1e-5
	// Bows are cut afresh and settled this many times at most.
	mostBowRounds = 4
)

// A joint is a bend of a bow, which moves along a line across it.
type joint struct {
	way point
	// push is how fast the field makes the bow dearer as the joint moves, and firmness is how
	// fast push was last seen to grow.
	push, firmness float64
	force, move    float64
	ratio          float64 // from solving for the moves
}

// settleBows settles each long stretch of the band that no wall holds and that the field bends.
// It reports whether there was any.
func (s *Searcher) settleBows() (found bool) {
	t, bends, out := s.terrain, s.bends, s.spare[:0]
	last, shortest, legs := len(bends)-1, shortestBow*t.pitch, float64(bowLegs)
	if s.rough {
		shortest, legs = max(shortest, leastBowShare*s.length), legs/2
	}
	var j int
	for i := 0; i < last; i = j {
		length, curved := 0.0, false
		for j = i; j < last && (j == i || !t.walledAt(&bends[j])); j++ {
			length += bends[j].length
			curved = curved || !bends[j].flat || j > i && bends[j].corner == 0
		}
		if !curved || length < shortest || !s.cutBow(bends[i:j+1], max(length/legs, t.level.Spacing())) {
			out = append(out, bends[i:j]...)
			continue
		}
		s.settleBow()
		if settled := s.bow[:len(s.bow)-1]; costOf(settled) < costOf(bends[i:j]) {
			out, found = append(out, settled...), true
			bends[j].settled = false
		} else {
			out = append(out, bends[i:j]...)
		}
	}
	s.bends, s.spare = append(out, bends[last]), bends
	return found
}

// cutBow sets s.bow to a run of bends with its long legs cut up, and reports whether it could.
func (s *Searcher) cutBow(run []bend, legLength float64) bool {
	s.bow = s.bow[:0]
	for i := range len(run) - 1 {
		from, next := run[i], &run[i+1]
		from.settled = false
		if i > 0 && from.length < 4*s.terrain.inset {
			// A knot becomes one bend.
			if !s.connect(&s.bow[len(s.bow)-1], next) {
				return false
			}
			continue
		}
		for parts := math.Round(from.length / legLength); parts > 1; parts-- {
			start, middle, ok := s.detour(&from, next, from.at.lerp(next.at, 1/parts))
			if !ok {
				break
			}
			s.bow, from = append(s.bow, start), middle
		}
		s.bow = append(s.bow, from)
	}
	s.bow = append(s.bow, run[len(run)-1])
	return len(s.bow) > 2
}

// settleBow lowers the cost of s.bow by Newton's method. The stiffness of its legs is known, and
// that of the field is learnt from each step tried.
func (s *Searcher) settleBow() {
	s.joints = resized(s.joints, len(s.bow))
	clear(s.joints)
	cost, boldness := costOf(s.bow[:len(s.bow)-1]), 1.0
	for range mostBowSteps {
		if !(s.solveBow()*boldness > bowPrecision*cost) {
			return
		}
		if !s.tryBow(boldness) {
			boldness /= 4
			continue
		}
		for i := 1; i < len(s.bow)-1; i++ {
			j := &s.joints[i]
			push := s.taut[i-1].atEnd.add(s.taut[i].atStart).dot(j.way)
			j.firmness = clamp((push-j.push)/(j.move*boldness), j.firmness/2, 8*s.bow[i].mean/s.bow[i].length+float64(4*j.firmness))
		}
		if tried := costOf(s.taut[:len(s.taut)-1]); tried < cost {
			s.bow, s.taut, cost, boldness = s.taut, s.bow, tried, min(1, 2*boldness)
		} else {
			boldness /= 2
		}
	}
}

// solveBow sets the joints' moves by the Thomas algorithm, and returns the saving that they promise.
func (s *Searcher) solveBow() (saving float64) {
	bow, joints := s.bow, s.joints
	for i := 1; i < len(bow)-1; i++ {
		j, before := &joints[i], &joints[i-1]
		chord := bow[i+1].at.sub(bow[i-1].at)
		j.way = chord.left().scale(1 / chord.length())
		gradient, stiffness := forces(&bow[i-1], bow[i:i+1], &bow[i+1])
		j.force, j.push = -gradient.dot(j.way), bow[i-1].atEnd.add(bow[i].atStart).dot(j.way)
		in, out := bow[i-1].mean/bow[i-1].length, bow[i].mean/bow[i].length
		pivot := stiffness + j.firmness - float64(in*before.ratio)
		j.ratio, j.move = out/pivot, (j.force+float64(in*before.move))/pivot
	}
	for i := len(bow) - 2; i > 0; i-- {
		joints[i].move += float64(joints[i].ratio * joints[i+1].move)
		saving += float64(joints[i].move * joints[i].force / 2)
	}
	return saving
}

// tryBow sets s.taut to the bow with a share of the joints' moves made, and reports whether
// it stays on open ground.
func (s *Searcher) tryBow(share float64) bool {
	last := len(s.bow) - 1
	s.taut = append(s.taut[:0], s.bow[0])
	for i := 1; i < last; i++ {
		from, j := &s.taut[i-1], &s.joints[i]
		next := bend{at: s.bow[i].at.add(j.way.scale(j.move * share)), side: none}
		from.first = int32(len(s.portals))
		if s.portals, next.face = s.terrain.trace(s.portals, from.face, from.at, next.at); next.face == none {
			// A wall holds this joint, which need not hold back the others.
			next.at, j.move = s.bow[i].at, 0
			if s.portals, next.face = s.terrain.trace(s.portals[:from.first], from.face, from.at, next.at); next.face == none {
				return false
			}
		}
		from.end = int32(len(s.portals))
		s.price(from, next.at)
		s.taut = append(s.taut, next)
	}
	s.taut = append(s.taut, s.bow[last])
	return s.connect(&s.taut[last-1], &s.taut[last])
}
