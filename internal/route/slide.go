package route

import "math"

// A rung is a portal that a band crosses.
type rung struct {
	right, left point
	// The band crosses at share of the way from right to left, and may move by step.
	share, step float64
	shares      [3]float64 // the places on trial
	from        [3]uint8   // for each, the best place on the rung before
}

var slideRounds = 3

// slide moves each bend of a band that is fresh from the coarse way along its portal. A round
// offers every bend its place and one on either side, and picks the cheapest chain of them.
// The next round halves the step.
func (s *Searcher) slide() {
	t, bends := s.terrain, s.bends
	s.rungs = resized(s.rungs, len(bends))
	for i := range bends {
		r := &s.rungs[i]
		*r = rung{right: bends[i].at, left: bends[i].at}
		if portal := bends[i].side; portal != none {
			r.right, r.left = t.ends(portal)
			r.share = bends[i].at.along(r.right, r.left)
			r.step = 0.5 / float64(t.portalVertices(&t.sides[portal]))
		}
	}
	for range slideRounds {
		s.slideOnce()
	}
	for i := 1; i < len(bends)-1; i++ {
		b, r := &bends[i], &s.rungs[i]
		switch b.at = r.right.lerp(r.left, r.share); {
		case b.at.near(r.right, t.inset):
			b.at, b.corner = r.right, -1
		case b.at.near(r.left, t.inset):
			b.at, b.corner = r.left, 1
		}
	}
}

func (s *Searcher) slideOnce() {
	t, rungs := s.terrain, s.rungs
	var before, here [3]point
	var costs, ratesBefore, rates, middles [3]float64
	for i := range rungs {
		r := &rungs[i]
		r.shares = [3]float64{r.share, clamp(r.share-r.step, 0, 1), clamp(r.share+r.step, 0, 1)}
		r.step /= 2
		f := s.bends[max(i-1, 0)].face
		for k := range here {
			here[k] = r.right.lerp(r.left, r.shares[k])
			rates[k] = s.rateAt(f, here[k])
		}
		if i > 0 {
			// Simpson's rule, with the rate halfway between unlike places taken from the like ones.
			for k := range middles {
				middles[k] = 2 * s.rateAt(f, before[k].lerp(here[k], 0.5))
			}
			area := t.areaCosts[t.faces[f].area]
			reached := costs
			for k := range here {
				costs[k] = math.Inf(1)
				for j := range before {
					weight := ratesBefore[j] + middles[j] + middles[k] + rates[k]
					if cost := reached[j] + area*weight*before[j].dist(here[k]); cost < costs[k] {
						costs[k], r.from[k] = cost, uint8(j)
					}
				}
			}
		}
		before, ratesBefore = here, rates
	}
	for i, k := len(rungs)-1, uint8(0); i > 0; i-- {
		rungs[i].share, k = rungs[i].shares[k], rungs[i].from[k]
	}
}

// rateAt returns the rate at a point of a face, leaving the area's cost out.
func (s *Searcher) rateAt(f int32, p point) float64 {
	if s.reader.avoid == nil {
		return 1
	}
	return s.reader.slopeOf(s.terrain.cellAt(f, p)).rate(p)
}
