package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A label is what a search knows about a vertex.
type label struct {
	cost float64
	by   int32 // the arc that gave the cost, or none for a seed
	from int32
	// mark is the search's number when the label was set, and one more once the vertex is expanded.
	mark uint32
	end  bool // it is on the goal's face
	// intoNooks says that it is on the way out of the nook that the start or the goal is in.
	intoNooks bool
}

// An estimate never overstates the cost from a place to the goal.
type estimate struct {
	goal graph.Vec
	rate float64 // the least that a unit of walking costs
	// most is the least cost onward from the start of any link that is cheaper than walking.
	// Any place may be next to one.
	most float64
}

func (t *Terrain) estimateTo(goal graph.Vec, lowest float64) estimate {
	e := estimate{goal, t.cheapest * rate(min(lowest, MostAvoid)), math.Inf(1)}
	for i := range t.links {
		// A link that costs its length is no short cut, though rounding may make it seem one.
		a := &t.links[i]
		if linkRate(a) >= e.rate*(1-1e-3) {
			break
		}
		e.most = min(e.most, a.Cost+e.rate*a.To.Pos.Dist(goal))
	}
	return e
}

func (e *estimate) from(p graph.Vec) float64 {
	if cost := e.rate * p.Dist(e.goal); cost < e.most {
		return cost
	}
	return e.most
}

// search finds the cheapest way from the starts to the ends that costs less than limit, by A*,
// as s.first and s.steps. It returns the cost, which is limit if there is none. If the budget
// runs out first, spent is true and the way leads to the vertex that came closest to the goal.
func (s *Searcher) search(e estimate, limit float64) (cost float64, spent bool) {
	t, r := s.terrain, &s.reader
	s.beginSearch()
	labels, seen, done := s.labels, s.mark, s.mark+1
	for _, f := range s.faces {
		for ; f != none; f = t.outOfNook[f] {
			for _, v := range t.ofFace.of(f) {
				labels[v] = label{cost: math.Inf(1), mark: seen, intoNooks: true}
			}
		}
	}
	for _, end := range s.ends {
		labels[end.vertex].end = true
	}
	for _, start := range s.starts {
		labels[start.vertex].cost, labels[start.vertex].by = start.cost, none
		s.open.push(start.cost+e.from(t.vertices[start.vertex].pos), start.vertex)
	}

	last := int32(none)
	for len(s.open) > 0 {
		promise, v := s.open.pop()
		here := &labels[v]
		if here.mark == done {
			continue
		}
		if promise >= limit {
			break
		}
		if s.budget--; s.budget < 0 {
			if last == none {
				last, spent = s.closestExpanded(e.goal), true
			}
			break
		}
		here.mark = done
		s.stack = append(s.stack, v)
		if here.end {
			i := slices.IndexFunc(s.ends, func(end seed) bool { return end.vertex == v })
			if total := here.cost + s.ends[i].cost; total < limit {
				last, limit = v, total
			}
		}
		if r.field != nil {
			r.needProbe(t.vertices[v].probe)
		}
		end := t.nookArcs[v]
		if here.intoNooks {
			end = t.arcs.start[v+1]
		}
		for i := t.arcs.start[v]; i < end; i++ {
			a := &t.arcs.items[i]
			there := &labels[a.to]
			if there.mark == done || a.incoming {
				continue
			}
			if there.mark != seen {
				*there = label{cost: math.Inf(1), mark: seen}
			}
			to := &t.vertices[a.to]
			if r.field != nil {
				r.needProbe(to.probe)
				for _, probe := range t.inner[a.inner:][:a.count] {
					r.needProbe(probe)
				}
			}
			if cost := here.cost + float64(t.arcCost(v, a, r.rates)); cost < there.cost {
				there.cost, there.by, there.from = cost, i, v
				s.open.push(cost+e.from(to.pos), a.to)
				// Its arcs will be in the cache by the time that it is expanded.
				s.fetched += t.arcs.items[t.arcs.start[a.to]].to
			}
		}
	}
	s.retrace(last)
	return limit, spent
}

func (s *Searcher) beginSearch() {
	if n := len(s.terrain.vertices); len(s.labels) < n || s.mark > math.MaxUint32-4 {
		s.labels, s.mark = make([]label, n), 0
	}
	s.mark += 2
	s.open, s.stack = s.open[:0], s.stack[:0]
}

// closestExpanded returns the expanded vertex that is closest to p, or none.
func (s *Searcher) closestExpanded(p graph.Vec) int32 {
	closest, least := int32(none), math.Inf(1)
	for _, v := range s.stack {
		if d := s.terrain.vertices[v].pos.Dist(p); d < least {
			closest, least = v, d
		}
	}
	return closest
}

// retrace sets s.first and s.steps to the way that the search found to v, which may be none.
func (s *Searcher) retrace(v int32) {
	s.steps = s.steps[:0]
	for ; v != none && s.labels[v].by != none; v = s.labels[v].from {
		s.steps = append(s.steps, step{s.labels[v].by, v})
	}
	slices.Reverse(s.steps)
	s.first = v
}

// A heap orders vertices by cost and then by number. An entry is the bits of a float32, which
// sort as the number does when it is not negative, above the vertex.
type heap []uint64

func (h *heap) push(cost float64, v int32) {
	entry := uint64(math.Float32bits(float32(cost)))<<32 | uint64(v)
	*h = append(*h, entry)
	h.rise(len(*h)-1, entry)
}

func (h heap) rise(i int, entry uint64) {
	for i > 0 && h[(i-1)/2] > entry {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = entry
}

// pop sinks the hole at the top all the way, which takes no branch that is hard to predict,
// and lets the last entry rise from there.
func (h *heap) pop() (cost float64, v int32) {
	all := *h
	top, n := all[0], len(all)-1
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		child += int((all[child+1] - all[child]) >> 63)
		all[i] = all[child]
		i = child
	}
	all.rise(i, all[n])
	*h = all[:n]
	return float64(math.Float32frombits(uint32(top >> 32))), int32(uint32(top))
}
