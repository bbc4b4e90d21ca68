package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A rung is a portal that a band crosses.
type rung struct {
	right, left point
	// The band crosses at share of the way from right to left, and may move by step.
	share, step float64
	shares      [3]float64 // the places on trial
	places      [3]point
	from        [3]uint8 // for each, the best place on the rung before
	coarse      point    // where the coarse way crossed
	guess       float64  // the mean rate that sliding expected of the leg that ends here
}

// A sample is a point at which sliding reads the field.
type sample struct {
	at   point // from the grid's origin
	cell graph.CellID
	rate float64
}

// slide moves each bend of a band that is fresh from the coarse way along its portal, and prices
// the legs. A round offers every bend its place and one on either side, and picks the cheapest
// chain of them. The next round halves the step.
func (s *Searcher) slide(rounds int) {
	t, bends := s.terrain, s.bends
	s.rungs = resized(s.rungs, len(bends))
	for i := range bends {
		r := &s.rungs[i]
		r.right, r.left, r.coarse, r.share, r.step = bends[i].at, bends[i].at, bends[i].at, 0, 0
		if portal := bends[i].side; portal != none {
			r.right, r.left = t.ends(portal)
			r.share = bends[i].at.along(r.right, r.left)
			r.step = 0.5 / float64(t.portalVertices(&t.sides[portal]))
		}
	}
	for range rounds {
		s.sampleRungs()
		s.chooseChain()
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
	s.priceAll(bends)
	// Sliding reads the field at a few points only, and may have missed something between them.
	for i := 1; i < len(bends); i++ {
		if bends[i-1].mean > 1.25*s.rungs[i].guess && bends[i-1].length*t.grid.perUnit > 1 {
			s.slideBack(i)
		}
	}
}

// slideBack puts both ends of the leg to bend i back on the coarse way, if that is cheaper.
func (s *Searcher) slideBack(i int) {
	first, end := max(i-2, 0), min(i+2, len(s.bends))
	s.taut = append(s.taut[:0], s.bends[first:end]...)
	for k := i - 1; k <= i; k++ {
		s.taut[k-first].at, s.taut[k-first].corner = s.rungs[k].coarse, 0
	}
	if s.priceAll(s.taut); costOf(s.taut) < costOf(s.bends[first:end]) {
		copy(s.bends[first:], s.taut)
	}
}

// sampleRungs picks the places on trial. For each rung it reads the rate at those three, and
// halfway from each to its like on the rung before.
func (s *Searcher) sampleRungs() {
	t := s.terrain
	s.rates = resized(s.rates, 6*len(s.rungs))
	for i := range s.rungs {
		r, before := &s.rungs[i], &s.rungs[max(i-1, 0)]
		r.shares = [3]float64{r.share, clamp(r.share-r.step, 0, 1), clamp(r.share+r.step, 0, 1)}
		r.step /= 2
		fc, samples := &t.faces[s.bends[max(i-1, 0)].face], s.rates[6*i:][:6]
		for k := range r.places {
			r.places[k] = r.right.lerp(r.left, r.shares[k])
			samples[k].at = r.places[k].sub(t.grid.origin)
			samples[3+k].at = before.places[k].lerp(r.places[k], 0.5).sub(t.grid.origin)
		}
		for k := range samples {
			p := samples[k].at.scale(t.grid.perUnit)
			samples[k].cell, samples[k].rate = t.cellIn(fc, square{int32(p.x), int32(p.z)}), 1
		}
	}
	if s.reader.avoid == nil {
		return
	}
	s.fetchSlopes(s.rates)
	for i := range s.rates {
		at := &s.rates[i]
		at.rate = float64(s.reader.slopeOf(at.cell).rateAt(float32(at.at.x), float32(at.at.z)))
	}
}

// chooseChain finds the cheapest chain of places by dynamic programming. It prices a leg by
// Simpson's rule, with the rate halfway between unlike places taken from the like ones.
func (s *Searcher) chooseChain() {
	t, rungs := s.terrain, s.rungs
	areaBefore := func(i int) float64 { return t.areaCosts[t.faces[s.bends[i-1].face].area] }
	var costs [3]float64
	for i := 1; i < len(rungs); i++ {
		r, before, rates := &rungs[i], &rungs[i-1], s.rates[6*i-6:][:12]
		area, reached := areaBefore(i), costs
		var leaving [3]float64
		for j := range leaving {
			leaving[j] = area * (rates[j].rate + 2*rates[9+j].rate)
		}
		for k, place := range r.places {
			arriving := area * (rates[6+k].rate + 2*rates[9+k].rate)
			// The bits of a cost sort as it does, so with j in the lowest two, min needs no branch.
			least := uint64(math.MaxUint64)
			for j := range leaving {
				cost := reached[j] + (leaving[j]+arriving)*before.places[j].dist(place)
				least = min(least, math.Float64bits(cost)&^3|uint64(j))
			}
			costs[k], r.from[k] = math.Float64frombits(least), uint8(least&3)
		}
	}
	for i, k := len(rungs)-1, uint8(0); i > 0; i-- {
		r, rates := &rungs[i], s.rates[6*i-6:][:12]
		j := r.from[k]
		r.guess = areaBefore(i) * (rates[j].rate + 2*rates[9+j].rate + 2*rates[9+k].rate + rates[6+k].rate) / 6
		r.share, k = r.shares[k], j
	}
}
