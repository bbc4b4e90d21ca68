package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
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
	by   [2]int32 // the arc that gave the cost, or none for an endpoint
	from [2]int32
	// potential is half of how much further it seems from the goal than from the start. Adding it going
	// forward, and taking it away going backward, steers both halves alike.
	potential float64
	mark      uint32 // the search that set the label
	expanded  [2]bool
	// entersDeadEnds says that it is on the way out of the dead end that the start or the goal is in.
	entersDeadEnds bool
}

// A heuristic never overstates the cost between any place and one end of a path.
type heuristic struct {
	end  graph.Vec
	rate float64 // the least that a unit of walking costs
	// ceiling is the least cost between that end and the far side of a link that is cheaper than
	// walking. Any place may be next to one.
	ceiling float64
}

// heuristic returns the heuristic for the cost to a goal, for forward, or from a start, for backward.
func (t *Terrain) heuristic(direction int, end graph.Vec, lowest float64) heuristic {
	h := heuristic{end, t.cheapest * rate(min(lowest, maxAvoid)), math.Inf(1)}
	for i := range t.links {
		// A link that costs its length is no short cut, though rounding may make it seem one.
		a := &t.links[i]
		if linkRate(a) >= h.rate*(1-1e-3) {
			break
		}
		near := a.To.Pos
		if direction == backward {
			near = a.From.Pos
		}
		h.ceiling = min(h.ceiling, a.Cost+float64(h.rate*near.Dist(end)))
	}
	return h
}

func (h *heuristic) at(p graph.Vec) float64 { return geom.Clamp(h.rate*p.Dist(h.end), 0, h.ceiling) }

// A terminal is the start or the goal of a search, with the vertices of its face.
type terminal struct {
	pos       graph.Vec
	face      int32
	endpoints []cch.Endpoint
}

// An astar is a bidirectional A* over a terrain's graph.
type astar struct {
	*costModel
	visited    []int32 // the vertices that were expanded going forward
	labels     []label
	mark       uint32
	open       [2]heap
	heuristics [2]heuristic
	// The cheapest way found so far passes meeting, and costs limit.
	meeting    int32
	limit      float64
	prefetched int32
}

// run sets p to the cheapest path that costs less than the limit, and returns its cost, which is the
// limit if there is none. If the budget runs out before any is found, p leads to the vertex that came closest.
func (s *astar) run(p *cch.Path, budget *int) (cost float64, overBudget bool) {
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
		if *budget--; *budget < 0 {
			overBudget = s.meeting == none
			break
		}
		s.expand(direction, v)
	}

	p.Steps, p.First = p.Steps[:0], s.meeting
	if overBudget {
		p.First = s.closestExpanded(s.heuristics[forward].end)
	}
	for ; p.First != none && s.labels[p.First].by[forward] != none; p.First = s.labels[p.First].from[forward] {
		p.Steps = append(p.Steps, cch.Step{Arc: s.labels[p.First].by[forward], To: p.First})
	}
	slices.Reverse(p.Steps)
	for v := s.meeting; v != none && s.labels[v].by[backward] != none; v = s.labels[v].from[backward] {
		p.Steps = append(p.Steps, cch.Step{Arc: s.labels[v].by[backward], To: s.labels[v].from[backward]})
	}
	return s.limit, overBudget
}

func (s *astar) begin(m *costModel, ends [2]terminal, limit float64) {
	t, start, goal := m.terrain, ends[forward].pos, ends[backward].pos
	if len(s.labels) < len(t.vertices) || s.mark == math.MaxUint32 {
		s.labels, s.mark = make([]label, len(t.vertices)), 0
	}
	s.mark++
	s.costModel, s.meeting, s.limit, s.visited = m, none, limit, s.visited[:0]
	s.heuristics = [2]heuristic{t.heuristic(forward, goal, s.lowest), t.heuristic(backward, start, s.lowest)}
	for _, end := range ends {
		for f := end.face; f != none; f = t.deadEndExit[f] {
			for _, v := range t.ofFace.Of(f) {
				if s.labels[v].mark != s.mark {
					s.discover(v)
					s.labels[v].entersDeadEnds = true
				}
			}
		}
	}
	for direction, end := range ends {
		s.open[direction] = s.open[direction][:0]
		for _, e := range end.endpoints {
			s.offer(direction, e.Vertex, e.Cost, none, none)
		}
	}
}

// discover gives a vertex its label, and reads the field there.
func (s *astar) discover(v int32) {
	t := s.terrain
	at := &t.vertices[v]
	s.labels[v] = label{
		cost: [2]float64{math.Inf(1), math.Inf(1)}, mark: s.mark,
		potential: (s.heuristics[forward].at(at.pos) - s.heuristics[backward].at(at.pos)) / 2,
	}
	if s.field != nil {
		s.needProbe(at.probe)
	}
	// Its arcs will be in the cache by the time that it is expanded.
	if first := t.arcs.Start[v]; int(first) < len(t.arcs.Items) {
		s.prefetched += t.arcs.Items[first].to
	}
}

// offer records a cheaper way to v, by an arc of the vertex from.
func (s *astar) offer(direction int, v int32, cost float64, by, from int32) {
	l := &s.labels[v]
	l.cost[direction], l.by[direction], l.from[direction] = cost, by, from
	s.open[direction].push(cost+float64(l.potential*float64(1-2*direction)), v)
	if through := l.cost[forward] + l.cost[backward]; through < s.limit {
		s.meeting, s.limit = v, through
	}
}

func (s *astar) expand(direction int, v int32) {
	t, m, here := s.terrain, s.costModel, &s.labels[v]
	here.expanded[direction] = true
	if direction == forward {
		s.visited = append(s.visited, v)
	}
	end := t.deadEndArcs[v]
	if here.entersDeadEnds {
		end = t.arcs.Start[v+1]
	}
	for i := t.arcs.Start[v]; i < end; i++ {
		a := &t.arcs.Items[i]
		there := &s.labels[a.to]
		if a.link != 0 && a.incoming != (direction == backward) {
			continue
		}
		if there.mark != s.mark {
			if i >= t.deadEndArcs[v] {
				continue
			}
			s.discover(a.to)
		} else if there.expanded[direction] {
			continue
		}
		if m.field != nil {
			for _, probe := range t.inner[a.inner:][:a.count] {
				m.needProbe(probe)
			}
		}
		if cost := here.cost[direction] + float64(t.arcCost(v, i, a, m.rates)); cost < there.cost[direction] {
			s.offer(direction, a.to, cost, i, v)
		}
	}
}

// closestExpanded returns the vertex closest to p that was expanded going forward, or none.
func (s *astar) closestExpanded(p graph.Vec) int32 {
	closest, least := int32(none), math.Inf(1)
	for _, v := range s.visited {
		if d := s.terrain.vertices[v].pos.Dist(p); d < least {
			closest, least = v, d
		}
	}
	return closest
}

// A heap orders vertices by cost and then by number. An entry is the bits of a float32, which
// sort as the number does when it is not negative, above the vertex.
type heap []uint64

func (h *heap) push(cost float64, v int32) {
	entry := uint64(math.Float32bits(float32(geom.Clamp(cost, 0, math.MaxFloat32))))<<32 | uint64(v)
	*h = append(*h, entry)
	h.rise(len(*h)-1, entry)
}

// least returns the lowest cost. The heap must not be empty.
func (h heap) least() float64 { return float64(math.Float32frombits(uint32(h[0] >> 32))) }

func (h heap) rise(i int, entry uint64) {
	for i > 0 && h[(i-1)/2] > entry {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = entry
}

// pop sinks the hole at the top all the way, which takes no branch that is hard to predict,
// and lets the last entry rise from there.
func (h *heap) pop() int32 {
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
	return int32(uint32(top))
}
