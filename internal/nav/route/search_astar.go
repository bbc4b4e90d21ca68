package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/base/prefetch"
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

// A label is what a search knows about a vertex. Its arrays are by direction. Labels are numbered in the
// order in which they are made, which breaks ties whatever the IDs of the vertices.
type label struct {
	cost [2]float64
	// potential is half of how much further it seems from the goal than from the start. Adding it going
	// forward, and taking it away going backward, steers both halves alike.
	potential float32
	rate      float32
	// from is twice the label that gave the cost, plus one if that was by its second arcs, or none for an endpoint.
	from     [2]int32
	vertex   int32
	expanded [2]bool
	onward   [2]sides // those of its arcs that are worth taking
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
	if t.rules.Links != 0 && t.tree.HasLinks() {
		h.rate = min(h.rate, shortLinkRate)
	}
	for _, k := range t.shortLinks {
		// A link that costs its length is no short cut, though rounding may make it seem one.
		if k.rate >= h.rate*(1-1e-3) {
			break
		}
		if t.rules.allows(&k.Arc) {
			h.ceiling = min(h.ceiling, k.Cost+float64(h.rate*k.ends[1-direction].Pos.Dist(end)))
		}
	}
	return h
}

func (h *heuristic) at(p graph.Vec) float64 { return geom.Clamp(h.rate*p.Dist(h.end), 0, h.ceiling) }

// A halfHeuristic is half of a heuristic, in the form that a search's vertices have.
type halfHeuristic struct {
	end           point
	rate, ceiling float32
}

func (h *halfHeuristic) at(p point) float32 {
	if cost := float32(h.rate * p.dist(h.end)); cost < h.ceiling {
		return cost
	}
	return h.ceiling
}

// MayPass reports whether a path from a start to any of some goals could pass through a box, in plan,
// for no more than a cost. No value of its field is below lowest.
func (t *Terrain) MayPass(b graph.Box, start graph.Vec, goals []graph.Spot, lowest, cost float64) bool {
	least := func(direction int, end graph.Vec) float64 {
		h := t.heuristic(direction, end, lowest)
		return h.at(graph.Vec{X: geom.Clamp(end.X, b.Min.X, b.Max.X), Y: end.Y, Z: geom.Clamp(end.Z, b.Min.Z, b.Max.Z)})
	}
	cost = float64(cost*(1+1e-6)) - least(backward, start)
	return slices.ContainsFunc(goals, func(goal graph.Spot) bool { return least(forward, goal.Pos) <= cost })
}

// A terminal is the start or the goal of a search, with the vertices of its face.
type terminal struct {
	pos       graph.Vec
	face      int32
	endpoints []cch.Endpoint
}

// An astar is a bidirectional A* over a terrain's graph.
type astar struct {
	*costModel
	labels []label
	// labelOf is, by vertex, first plus its label. Those of earlier searches are below first.
	labelOf    []uint32
	first      uint32
	chains     [2][]int32
	opened     int32 // the labels before it are on the ways out of the ends' dead ends
	open       [2]heap
	heuristics [2]heuristic
	halves     [2]halfHeuristic
	// crosses says that a way never touches a portal and turns back, which on a large level is not worth trying.
	crosses   bool
	estimator estimator
	spent     bool // the label that is being expanded is still on top of its heap
	// The cheapest way found so far passes meeting, and costs limit.
	meeting int32
	limit   float64
}

// patience is the number of vertices that a search expands before it asks whether there is a way at all.
const patience = 512

// run sets p to the cheapest path that costs less than the limit, and returns its cost, which is the
// limit if there is none. If the budget runs out before any is found, p leads to the vertex that came closest.
// A long search stops if reachable, which may be nil, denies that there is a way.
func (s *astar) run(p *cch.Path, budget *int, reachable func() bool) (cost float64, overBudget bool) {
	for turn := 0; len(s.open[forward]) > 0 && len(s.open[backward]) > 0; turn++ {
		if s.open[forward].least()+s.open[backward].least() >= s.limit {
			break
		}
		if (turn == patience || *budget <= 0) && s.meeting == none && reachable != nil && !reachable() {
			break
		}
		// The narrower front goes on, but the forward one always gets enough to show for a budget.
		direction := forward
		if len(s.open[backward]) < len(s.open[forward]) && turn%8 != 0 {
			direction = backward
		}
		v := s.open[direction].top()
		if s.labels[v].expanded[direction] {
			s.open[direction].pop()
			continue
		}
		if *budget--; *budget < 0 {
			overBudget = s.meeting == none
			break
		}
		// The first label that it offers takes its place in the heap, which saves a pass.
		s.spent = true
		if s.expand(direction, v); s.spent {
			s.open[direction].pop()
		}
	}

	at := s.meeting
	if overBudget {
		at = s.closestExpanded(s.heuristics[forward].end)
	}
	for p.Steps, p.First = p.Steps[:0], none; at != none; at = s.labels[at].from[forward] >> 1 {
		l := &s.labels[at]
		if p.First = l.vertex; l.from[forward] != none {
			p.Steps = append(p.Steps, cch.Step{Element: s.faceFrom(l.from[forward]), To: l.vertex})
		}
	}
	slices.Reverse(p.Steps)
	for at = s.meeting; at != none && s.labels[at].from[backward] != none; at = s.labels[at].from[backward] >> 1 {
		from := s.labels[at].from[backward]
		p.Steps = append(p.Steps, cch.Step{Element: s.faceFrom(from), To: s.labels[from>>1].vertex})
	}
	return s.limit, overBudget
}

// faceFrom returns the face that was crossed from a label, or none for a link.
func (s *astar) faceFrom(from int32) int32 {
	return s.terrain.vertex(s.labels[from>>1].vertex).faces[from&1]
}

func (s *astar) begin(m *costModel, ends [2]terminal, limit float64) {
	t, start, goal := m.terrain, ends[forward].pos, ends[backward].pos
	if n := int(t.vertexIDs.next); len(s.labelOf) < n || s.first > math.MaxInt32 || s.first == 0 {
		s.labelOf, s.first = make([]uint32, n+n/16), 1
	}
	m.forgetProbes()
	s.first, s.labels = s.first+uint32(len(s.labels)), s.labels[:0]
	s.costModel, s.meeting, s.limit, s.spent = m, none, limit, false
	s.crosses = t.isLarge() && t.uniform && m.close.reading == atNodesOnly
	s.heuristics = [2]heuristic{t.heuristic(forward, goal, s.lowest), t.heuristic(backward, start, s.lowest)}
	for i, h := range s.heuristics {
		s.halves[i] = halfHeuristic{t.grid.point(h.end), float32(min(h.rate/2, maxAvoid)), float32(min(h.ceiling/2, maxArcCost))}
	}
	inDeadEnd := func(e cch.Endpoint) bool { return t.portals.At(uint32(e.Vertex)).inDeadEnd }
	if s.opened = 0; slices.ContainsFunc(ends[forward].endpoints, inDeadEnd) || slices.ContainsFunc(ends[backward].endpoints, inDeadEnd) {
		s.openDeadEnds(ends[forward].face, ends[backward].face)
	}
	for direction, end := range ends {
		s.open[direction] = s.open[direction][:0]
		for _, e := range end.endpoints {
			if s.labelOf[e.Vertex] < s.first {
				s.discover(e.Vertex)
			}
			s.offer(direction, int32(s.labelOf[e.Vertex]-s.first), e.Cost, none, bothSides)
		}
	}
}

// openDeadEnds discovers the vertices of two faces, and of those that lead from them out of their
// dead ends or, if that is sooner, to each other. No other vertex in a dead end is ever discovered.
func (s *astar) openDeadEnds(start, goal int32) {
	t := s.terrain
	for i, f := range [2]int32{start, goal} {
		for s.chains[i] = s.chains[i][:0]; f != none; f = t.exit(f) {
			s.chains[i] = append(s.chains[i], f)
		}
	}
	a, b, meeting := s.chains[0], s.chains[1], []int32(nil)
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b, meeting = a[:len(a)-1], b[:len(b)-1], a[len(a)-1:]
	}
	slices.Reverse(b)
	for _, faces := range [...][]int32{a, meeting, b} {
		for _, f := range faces {
			for _, v := range t.verticesOf(f) {
				if s.labelOf[v] < s.first {
					s.discover(v)
				}
			}
		}
	}
	s.opened = int32(len(s.labels))
}

// nearIDs is how many vertices on either side of one are fetched with it.
const nearIDs = 4

// discover gives a vertex its label, and reads the field there.
func (s *astar) discover(v int32) {
	page, i := s.terrain.searched[v>>paged.Shift], int(v%paged.Len)
	at, n := &page[i], len(s.labels)
	// Its arcs will be in the cache by the time that it is expanded, and its neighbours mostly have IDs near its own.
	prefetch.Slice(at.all())
	prefetch.Slice(page[max(i-nearIDs, 0):min(i+nearIDs+1, paged.Len)])
	s.labelOf[v], s.labels = s.first+uint32(n), extended(s.labels, 1)
	l := &s.labels[n]
	l.cost[forward], l.cost[backward], l.vertex, l.expanded = math.Inf(1), math.Inf(1), v, [2]bool{}
	l.potential = s.halves[forward].at(at.pos) - s.halves[backward].at(at.pos)
	l.rate = s.rateAt(at.probe)
}

// offer records a cheaper way to a label.
func (s *astar) offer(direction int, to int32, cost float64, from int32, onward sides) {
	l := &s.labels[to]
	l.cost[direction], l.from[direction], l.onward[direction] = cost, from, onward
	if key := cost + float64(l.potential*float32(1-2*direction)); s.spent {
		s.spent = false
		s.open[direction].replaceTop(heapEntry(key, to))
	} else {
		s.open[direction].push(key, to)
	}
	if whole := l.cost[forward] + l.cost[backward]; whole < s.limit {
		s.meeting, s.limit = to, whole
	}
}

func (s *astar) expand(direction int, from int32) {
	direction &= 1
	t, here := s.terrain, &s.labels[from]
	here.expanded[direction] = true
	v, reached, rate := here.vertex, here.cost[direction], here.rate
	onward := bothSides
	if s.crosses {
		onward = here.onward[direction]
	}
	all, labelOf, first := t.searched.At(uint32(v)).on(onward), s.labelOf, s.first
	if from < s.opened {
		all = t.vertex(v).arcs
	}
	for len(all) > 0 {
		a := all
		all = a.rest()
		if a.kind() != 0 && (a.incoming() != (direction == backward) || !t.allowsLink(a)) {
			continue
		}
		to := labelOf[a.to()] - first
		if uint(to) >= uint(len(s.labels)) {
			if a.intoDeadEnd() {
				continue
			}
			to = uint32(len(s.labels))
			s.discover(a.to())
		} else if s.labels[to].expanded[direction] {
			continue
		}
		there, cost := &s.labels[to], a.step()
		if a.kind() == 0 {
			rates := float32((rate + there.rate) / 2)
			for _, probe := range a.inner() {
				if at := s.runAt[probe>>runShift] - s.firstRun; uint(at) < uint(len(s.runs)) {
					rates += s.runs[at][probe&(1<<runShift-1)] // this is rateAt, which is not inlined
				} else {
					rates += s.readRun(probe)
				}
			}
			if cost = t.walkCost(a, rates); s.close.reading != atNodesOnly {
				cost = s.arcCost(v, a, cost, there.cost[direction]-reached)
			}
		}
		if total := reached + float64(cost); total < there.cost[direction] {
			s.offer(direction, int32(to), total, from<<1|a.second(), a.onward())
		}
	}
}

// closestExpanded returns the label closest to p that was expanded going forward, or none.
func (s *astar) closestExpanded(p graph.Vec) int32 {
	closest, least := int32(none), math.Inf(1)
	for i := range s.labels {
		if l := &s.labels[i]; l.expanded[forward] {
			if d := s.terrain.vertex(l.vertex).pos.Dist(p); d < least {
				closest, least = int32(i), d
			}
		}
	}
	return closest
}
