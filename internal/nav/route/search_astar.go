package route

import (
	"math"
	"slices"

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
	// from is twice the label that gave the cost, plus one if that was by its second arcs, or none for an endpoint.
	from [2]int32
	seat [2]int32 // in the frontier
	// potential is half of how much further it seems from the goal than from the start. Adding it going
	// forward, and taking it away going backward, steers both halves alike. One in a passage has none.
	potential float32
	rate      float32
	vertex    int32
	expanded  [2]bool
	onward    [2]sides // those of its arcs that are worth taking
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
	blank  label // with no way to it
	// labelOf is, by vertex, first plus its label. Those of earlier searches are below first.
	labelOf    []uint32
	first      uint32
	chains     [2][]int32
	opened     int32 // the labels before it are on the ways out of the ends' dead ends
	open       [2]frontier
	heuristics [2]heuristic
	halves     [2]halfHeuristic
	// crosses says that a way never touches a portal and turns back, which on a large level is not worth trying.
	crosses   bool
	estimator estimator
	budget    int // of vertices that are left to expand
	// The cheapest way found so far passes meeting, and costs limit.
	meeting int32
	limit   float64
}

// patience is the number of turns that a search takes before it asks whether there is a way at all.
const patience = 512

// run sets p to the cheapest path that costs less than the limit, and returns its cost, which is the
// limit if there is none. If the budget runs out before any is found, p leads to the vertex that came closest.
// A long search stops if reachable, which may be nil, denies that there is a way.
func (s *astar) run(p *cch.Path, budget *int, reachable func() bool) (cost float64, overBudget bool) {
	s.budget = *budget
	for turn := 0; float64(s.open[forward].least())+float64(s.open[backward].least()) < s.limit; turn++ {
		if (turn == patience || s.budget <= 0) && s.meeting == none && reachable != nil && !reachable() {
			break
		}
		if s.budget--; s.budget < 0 {
			overBudget = s.meeting == none
			break
		}
		// The narrower front goes on, but the forward one always gets enough to show for a budget.
		direction := forward
		if s.open[backward].len() < s.open[forward].len() && turn%8 != 0 {
			direction = backward
		}
		s.expand(direction)
	}
	*budget = s.budget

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
	s.blank.cost = [2]float64{math.Inf(1), math.Inf(1)}
	s.costModel, s.meeting, s.limit = m, none, limit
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
		s.open[direction].reset()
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

// addLabel gives a vertex a label, with no way to it.
func (s *astar) addLabel(v int32, rate float32) *label {
	s.labelOf[v], s.labels = s.first+uint32(len(s.labels)), append(s.labels, s.blank)
	l := &s.labels[len(s.labels)-1]
	l.vertex, l.rate = v, rate
	return l
}

// discover gives a vertex its label, and reads the field there.
func (s *astar) discover(v int32) {
	at := s.terrain.searched.At(uint32(v))
	rate, known := s.knownRate(at.probe)
	if !known {
		rate = s.readRun(at.probe)
	}
	s.addLabel(v, rate).potential = s.halves[forward].at(at.pos) - s.halves[backward].at(at.pos)
}

// offer records a cheaper way to a label. Past one that the other half has expanded, that half knows the rest.
func (s *astar) offer(direction int, to int32, cost float64, from int32, onward sides) {
	direction &= 1
	l := &s.labels[to]
	if open := &s.open[direction]; !l.expanded[1-direction] {
		if l.cost[direction] > math.MaxFloat64 {
			l.seat[direction] = open.reserve()
		}
		open.put(l.seat[direction], cost+float64(l.potential*float32(1-2*direction)), to)
	}
	l.cost[direction], l.from[direction], l.onward[direction] = cost, from, onward
	if whole := cost + l.cost[1-direction]; whole < s.limit {
		s.meeting, s.limit = to, whole
	}
}

// expand takes the first label off a frontier, and offers the ways on from it.
func (s *astar) expand(direction int) {
	direction &= 1
	t, from := s.terrain, s.open[direction].top()
	here := &s.labels[from]
	here.expanded[direction] = true
	onward := bothSides
	if s.crosses {
		onward = here.onward[direction]
	}
	all := t.searched.At(uint32(here.vertex)).on(onward)
	s.open[direction].vacate(here.seat[direction])
	if from < s.opened {
		all = t.vertex(here.vertex).arcs
	} else if onward != bothSides && len(all) > 0 && all.inPassage() {
		from, all = s.pass(direction, from, all)
		here = &s.labels[from]
	}
	v, reached, rate, closely := here.vertex, here.cost[direction], here.rate, s.close.reading != atNodesOnly
	var end int
	for i := 0; i < len(all); i = end {
		a := all[i : i+arcHead : i+arcHead] // only its head, which is quicker to slice
		end = i + arcHead + a.probes()
		if a.kind() != 0 && (a.incoming() != (direction == backward) || !t.allowsLink(all[i:])) {
			continue
		}
		to := s.labelOf[a.to()] - s.first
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
			for k := i + arcHead; k < end; k++ {
				inner, known := s.knownRate(all[k])
				if !known {
					inner = s.readRun(all[k])
				}
				rates += inner
			}
			if cost = t.walkCost(a, rates); closely {
				cost = s.arcCost(v, a, cost, there.cost[direction]-reached)
			}
		}
		if total := reached + float64(cost); total < there.cost[direction] {
			s.offer(direction, int32(to), total, from<<1|a.second(), a.onward())
		}
	}
}

// longestPass bounds how far a search runs ahead of its frontier, in faces.
const longestPass = 16

// pass goes on from a label, whose only arc leads through a passage, for as long as it meets nothing but passages
// and new vertices. There is no other way to cross those in this direction, so they need not wait in the frontier.
// It returns the last label that it has expanded, and the arcs that are left to offer from that.
func (s *astar) pass(direction int, from int32, a arcs) (int32, arcs) {
	direction &= 1
	t, reached, rate := s.terrain, s.labels[from].cost[direction], s.labels[from].rate
	for range min(longestPass, s.budget) {
		if len(a) == 0 || !a.inPassage() || s.labelOf[a.to()] >= s.first {
			break
		}
		at := t.searched.At(uint32(a.to()))
		onward := at.on(a.onward())
		next, known := s.knownRate(at.probe)
		if !known {
			next = s.readRun(at.probe)
		}
		rates := float32((rate + next) / 2)
		for _, probe := range a.inner() {
			inner, known := s.knownRate(probe)
			if !known {
				inner = s.readRun(probe)
			}
			rates += inner
		}
		cost := t.walkCost(a, rates)
		if cost > maxArcCost {
			return from, nil // its area is excluded
		}
		reached, rate = reached+float64(cost), next
		l := s.addLabel(a.to(), rate)
		l.cost[direction], l.from[direction], l.expanded[direction] = reached, from<<1|a.second(), true
		from, a = int32(len(s.labels)-1), onward
		s.budget--
	}
	return from, a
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
