package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A search grows from both ends. Where the field is high, distance says little about cost and a
// search spreads evenly, and two small discs then hold half as much as one large one.
const (
	forward = iota
	backward
)

// A label is what a search knows about a vertex. Its arrays are by direction.
type label struct {
	cost [2]float64
	by   [2]int32 // the arc that gave the cost, or none for a seed
	from [2]int32
	// lean is half of how much further it seems from the goal than from the start. Adding it going
	// forward, and taking it away going backward, steers both halves alike.
	lean     float64
	mark     uint32 // the search that set the label
	expanded [2]bool
	// intoNooks says that it is on the way out of the nook that the start or the goal is in.
	intoNooks bool
}

// An estimate never overstates the cost between any place and one end of a path.
type estimate struct {
	end  graph.Vec
	rate float64 // the least that a unit of walking costs
	// most is the least cost between that end and the far side of a link that is cheaper than
	// walking. Any place may be next to one.
	most float64
}

// estimate returns the estimate of the cost to a goal, for forward, or from a start, for backward.
func (t *Terrain) estimate(direction int, end graph.Vec, lowest float64) estimate {
	e := estimate{end, t.cheapest * rate(min(lowest, MostAvoid)), math.Inf(1)}
	for i := range t.links {
		// A link that costs its length is no short cut, though rounding may make it seem one.
		a := &t.links[i]
		if linkRate(a) >= e.rate*(1-1e-3) {
			break
		}
		near := a.To.Pos
		if direction == backward {
			near = a.From.Pos
		}
		e.most = min(e.most, a.Cost+float64(e.rate*near.Dist(end)))
	}
	return e
}

func (e *estimate) at(p graph.Vec) float64 { return clamp(e.rate*p.Dist(e.end), 0, e.most) }

// A frontier is the state of one search.
type frontier struct {
	labels    []label
	mark      uint32
	open      [2]heap
	estimates [2]estimate
	// The cheapest way found so far passes meeting, and costs limit.
	meeting int32
	limit   float64
}

// search finds the cheapest way from the starts to the ends that costs less than limit, by A*,
// as s.first and s.steps. It returns the cost, which is limit if there is none. If the budget
// runs out before any is found, spent is true and the way leads to the vertex that came closest.
func (s *Searcher) search(start, goal graph.Vec, limit float64) (cost float64, spent bool) {
	s.beginSearch(start, goal, limit)
	for turn := 0; len(s.open[forward]) > 0 && len(s.open[backward]) > 0; turn++ {
		if s.open[forward].least()+s.open[backward].least() >= s.limit {
			break
		}
		// The narrower front goes on, but the forward one always gets enough to show for a budget.
		direction := forward
		if len(s.open[backward]) < len(s.open[forward]) && turn%8 != 0 {
			direction = backward
		}
		v := s.open[direction].pop()
		if s.labels[v].expanded[direction] {
			continue
		}
		if s.budget--; s.budget < 0 {
			spent = s.meeting == none
			break
		}
		s.expand(direction, v)
	}

	s.steps, s.first = s.steps[:0], s.meeting
	if spent {
		s.first = s.closestExpanded(goal)
	}
	for ; s.first != none && s.labels[s.first].by[forward] != none; s.first = s.labels[s.first].from[forward] {
		s.steps = append(s.steps, step{s.labels[s.first].by[forward], s.first})
	}
	slices.Reverse(s.steps)
	for v := s.meeting; v != none && s.labels[v].by[backward] != none; v = s.labels[v].from[backward] {
		s.steps = append(s.steps, step{s.labels[v].by[backward], s.labels[v].from[backward]})
	}
	return s.limit, spent
}

func (s *Searcher) beginSearch(start, goal graph.Vec, limit float64) {
	t := s.terrain
	if len(s.labels) < len(t.vertices) || s.mark == math.MaxUint32 {
		s.labels, s.mark = make([]label, len(t.vertices)), 0
	}
	s.mark++
	s.meeting, s.limit, s.stack = none, limit, s.stack[:0]
	s.estimates = [2]estimate{t.estimate(forward, goal, s.lowest), t.estimate(backward, start, s.lowest)}
	for _, f := range s.faces {
		for ; f != none; f = t.outOfNook[f] {
			for _, v := range t.ofFace.of(f) {
				if s.labels[v].mark != s.mark {
					s.discover(v)
					s.labels[v].intoNooks = true
				}
			}
		}
	}
	for direction, seeds := range [2][]seed{s.starts, s.ends} {
		s.open[direction] = s.open[direction][:0]
		for _, seed := range seeds {
			s.offer(direction, seed.vertex, seed.cost, none, none)
		}
	}
}

// discover gives a vertex its label, and reads the field there.
func (s *Searcher) discover(v int32) {
	t := s.terrain
	at := &t.vertices[v]
	s.labels[v] = label{
		cost: [2]float64{math.Inf(1), math.Inf(1)}, mark: s.mark,
		lean: (s.estimates[forward].at(at.pos) - s.estimates[backward].at(at.pos)) / 2,
	}
	if s.reader.field != nil {
		s.reader.needProbe(at.probe)
	}
	// Its arcs will be in the cache by the time that it is expanded.
	if first := t.arcs.start[v]; int(first) < len(t.arcs.items) {
		s.fetched += t.arcs.items[first].to
	}
}

// offer records a cheaper way to v, by an arc of the vertex from.
func (s *Searcher) offer(direction int, v int32, cost float64, by, from int32) {
	l := &s.labels[v]
	l.cost[direction], l.by[direction], l.from[direction] = cost, by, from
	s.open[direction].push(cost+float64(l.lean*float64(1-2*direction)), v)
	if through := l.cost[forward] + l.cost[backward]; through < s.limit {
		s.meeting, s.limit = v, through
	}
}

func (s *Searcher) expand(direction int, v int32) {
	t, r, here := s.terrain, &s.reader, &s.labels[v]
	here.expanded[direction] = true
	if direction == forward {
		s.stack = append(s.stack, v)
	}
	end := t.nookArcs[v]
	if here.intoNooks {
		end = t.arcs.start[v+1]
	}
	for i := t.arcs.start[v]; i < end; i++ {
		a := &t.arcs.items[i]
		there := &s.labels[a.to]
		if a.link != 0 && a.incoming != (direction == backward) {
			continue
		}
		if there.mark != s.mark {
			if i >= t.nookArcs[v] {
				continue
			}
			s.discover(a.to)
		} else if there.expanded[direction] {
			continue
		}
		if r.field != nil {
			for _, probe := range t.inner[a.inner:][:a.count] {
				r.needProbe(probe)
			}
		}
		if cost := here.cost[direction] + float64(t.arcCost(v, i, a, r.rates)); cost < there.cost[direction] {
			s.offer(direction, a.to, cost, i, v)
		}
	}
}

// closestExpanded returns the vertex closest to p that was expanded going forward, or none.
func (s *Searcher) closestExpanded(p graph.Vec) int32 {
	closest, least := int32(none), math.Inf(1)
	for _, v := range s.stack {
		if d := s.terrain.vertices[v].pos.Dist(p); d < least {
			closest, least = v, d
		}
	}
	return closest
}
