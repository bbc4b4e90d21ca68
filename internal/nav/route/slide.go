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
	coarse      point   // where the coarse way crossed
	guess       float64 // the mean rate that sliding expected of the leg that ends here
	face        int32   // of that leg
	trials      [3]trial
}

// A trial is a place on a rung that sliding considers. The field is read there, and halfway
// back to its like on the rung before.
type trial struct {
	at            point // from the grid's origin
	share         float64
	here, halfway sample
	from          uint8 // the best trial on the rung before
}

// A sample is a point at which sliding reads the field.
type sample struct {
	x, z float32 // from the grid's origin
	cell graph.CellID
	rate float32
}

// slide moves each bend of a band that is fresh from the coarse way along its portal, and prices
// the legs. A round offers every bend its place and one on either side, and picks the cheapest
// chain of them. The next round halves the step.
func (s *Searcher) slide(rounds int) {
	t, bends := s.terrain, s.bends
	s.rungs = resized(s.rungs, len(bends))
	for i := range bends {
		r := &s.rungs[i]
		at := bends[i].at
		r.right, r.left, r.coarse, r.share, r.step, r.face = at, at, at, 0, 0, bends[max(i-1, 0)].face
		if portal := bends[i].side; portal != none {
			r.right, r.left = t.ends(portal)
			r.share = at.along(r.right, r.left)
			r.step = 0.5 / float64(t.verticesOn(r.right.dist(r.left)))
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

// sampleRungs picks the places on trial, and reads the rates for them.
func (s *Searcher) sampleRungs() {
	t, rungs := s.terrain, s.rungs
	perUnit := float32(t.grid.perUnit)
	before := &rungs[0]
	for i := range rungs {
		r := &rungs[i]
		r.trials[0].share, r.trials[1].share, r.trials[2].share = r.share, clamp(r.share-r.step, 0, 1), clamp(r.share+r.step, 0, 1)
		r.step /= 2
		right, span, fc := r.right.sub(t.grid.origin), r.left.sub(r.right), &t.faces[r.face]
		for k := range r.trials {
			try := &r.trials[k]
			at := right.add(span.scale(try.share))
			try.at = at
			x, z := float32(at.x), float32(at.z)
			try.here = sample{x, z, t.cellIn(fc, square{int32(x * perUnit), int32(z * perUnit)}), 1}
			x, z = (x+before.trials[k].here.x)/2, (z+before.trials[k].here.z)/2
			try.halfway = sample{x, z, t.cellIn(fc, square{int32(x * perUnit), int32(z * perUnit)}), 1}
		}
		before = r
	}
	if s.reader.avoid == nil {
		return
	}
	s.fetchSlopes()
	for i := range rungs {
		for k := range rungs[i].trials {
			here, halfway := &rungs[i].trials[k].here, &rungs[i].trials[k].halfway
			here.rate = s.reader.slopeOf(here.cell).rateAt(here.x, here.z)
			halfway.rate = s.reader.slopeOf(halfway.cell).rateAt(halfway.x, halfway.z)
		}
	}
}

// chooseChain finds the cheapest chain of places by dynamic programming. It prices a leg by
// Simpson's rule, with the rate halfway between unlike places taken from the like ones.
func (s *Searcher) chooseChain() {
	t, rungs := s.terrain, s.rungs
	var costs [3]float64
	for i := 1; i < len(rungs); i++ {
		to, from := &rungs[i].trials, &rungs[i-1].trials
		area, reached := t.areaCosts[t.faces[rungs[i].face].area], costs
		leaving := func(j int) float64 { return float64(area * float64(from[j].here.rate+2*to[j].halfway.rate)) }
		first, second, third := leaving(0), leaving(1), leaving(2)
		for k := range to {
			at, arriving := to[k].at, float64(area*float64(to[k].here.rate+2*to[k].halfway.rate))
			// The bits of a cost sort as it does, so with the trial in the lowest two, min needs no branch.
			least := min(
				math.Float64bits(reached[0]+float64((first+arriving)*from[0].at.dist(at)))&^3,
				math.Float64bits(reached[1]+float64((second+arriving)*from[1].at.dist(at)))&^3|1,
				math.Float64bits(reached[2]+float64((third+arriving)*from[2].at.dist(at)))&^3|2)
			costs[k], to[k].from = math.Float64frombits(least), uint8(least&3)
		}
	}
	for i, k := len(rungs)-1, uint8(0); i > 0; i-- {
		r := &rungs[i]
		try, j := &r.trials[k], r.trials[k].from
		rates := rungs[i-1].trials[j].here.rate + 2*(r.trials[j].halfway.rate+try.halfway.rate) + try.here.rate
		r.guess, r.share, k = t.areaCosts[t.faces[r.face].area]*float64(rates)/6, try.share, j
	}
}
