package route

import (
	"math"
	"slices"
)

// A hierarchy is the shape of a customizable contraction hierarchy (Dibbelt, Strasser and Wagner,
// arXiv 1402.0402) over a network. Taking vertices away from the lowest up, and joining the
// neighbours of each, leaves edges along which every cheapest path first rises and then falls.
// The shape holds for any costs; [Weights] fill them in.
type hierarchy struct {
	// up lists each vertex's higher neighbours, ascending. An edge is a place in up.items.
	// The first neighbour is the vertex's parent, and the others are all among its ancestors.
	up   groups[int32]
	down groups[int32] // each vertex's edges from lower ones
	low  []int32       // by edge: its lower vertex
}

func contract(n *network) *hierarchy {
	count := int32(len(n.vertices))
	h := &hierarchy{up: groups[int32]{start: make([]int32, 1, count+1)}}
	firstChild, nextChild, seenBy := make([]int32, count), make([]int32, count), make([]int32, count)
	fill(firstChild, none)
	fill(seenBy, none)
	for v := range count {
		begin := len(h.up.items)
		add := func(w int32) {
			if w > v && seenBy[w] != v {
				seenBy[w] = v
				h.up.items, h.low = append(h.up.items, w), append(h.low, v)
			}
		}
		for _, a := range n.arcs.of(v) {
			add(a.to)
		}
		// Joining all of a face's vertices puts them on one line of ancestors, so a query
		// can start from them together.
		for _, f := range n.vertices[v].faces {
			if f != none {
				for _, w := range n.ofFace.of(f) {
					add(w)
				}
			}
		}
		for child := firstChild[v]; child != none; child = nextChild[child] {
			for _, w := range h.up.of(child) {
				add(w)
			}
		}
		slices.Sort(h.up.items[begin:])
		h.up.start = append(h.up.start, int32(len(h.up.items)))
		if parent := h.parent(v); parent != noParent {
			nextChild[v], firstChild[parent] = firstChild[parent], v
		}
	}
	h.down = groupBy(int(count), func(add func(int32, int32)) {
		for edge, high := range h.up.items {
			add(high, int32(edge))
		}
	})
	return h
}

// noParent is above every vertex.
const noParent = math.MaxInt32

func (h *hierarchy) parent(v int32) int32 {
	if h.up.start[v] == h.up.start[v+1] {
		return noParent
	}
	return h.up.items[h.up.start[v]]
}

// The directions in which an edge can be taken.
const (
	upward = iota
	downward
)

// A climb is one half of a query of the hierarchy: the costs from the start, or to the goal,
// of that end's ancestors.
type climb struct {
	cost []float64 // by vertex; +Inf between queries
	by   []int32   // by vertex: the edge that gave the cost, or none for a seed
}

// seed starts a climb, and returns the lowest vertex.
func (c *climb) seed(vertices int, seeds []seed) int32 {
	if len(c.cost) < vertices {
		c.cost, c.by = make([]float64, vertices), make([]int32, vertices)
		fill(c.cost, math.Inf(1))
	}
	lowest := int32(noParent)
	for _, s := range seeds {
		c.cost[s.vertex], c.by[s.vertex] = s.cost, none
		lowest = min(lowest, s.vertex)
	}
	return lowest
}

// leave passes v's cost up its edges, unless it is limit or more, and clears it.
func (c *climb) leave(h *hierarchy, weights []float32, v int32, limit float64) {
	cost := c.cost
	here := cost[v]
	cost[v] = math.Inf(1)
	if here >= limit {
		return
	}
	first := h.up.start[v]
	above := h.up.items[first:h.up.start[v+1]]
	weights = weights[first:][:len(above)]
	for i, w := range above {
		if there := here + float64(weights[i]); there < cost[w] {
			cost[w], c.by[w] = there, first+int32(i)
		}
	}
}

// lookUp finds the cheapest way from the starts to the ends that costs less than limit, as
// s.first and s.steps. It returns the cost, which is limit if there is none.
func (s *Searcher) lookUp(w *Weights, limit float64) float64 {
	h := w.shape
	rise, fall := &s.climbs[upward], &s.climbs[downward]
	a, b := rise.seed(h.up.len(), s.starts), fall.seed(h.up.len(), s.ends)
	top := int32(none)
	for v := min(a, b); v != noParent; v = min(a, b) {
		if through := rise.cost[v] + fall.cost[v]; through < limit {
			top, limit = v, through
		}
		if v == a {
			rise.leave(h, w.costs[upward], v, limit)
			a = h.parent(v)
		}
		if v == b {
			fall.leave(h, w.costs[downward], v, limit)
			b = h.parent(v)
		}
	}
	s.first, s.steps = top, s.steps[:0]
	if top == none {
		return limit
	}

	way := s.way[:0]
	for ; rise.by[s.first] != none; s.first = h.low[rise.by[s.first]] {
		way = append(way, w.vias[upward][rise.by[s.first]])
	}
	slices.Reverse(way)
	for v := top; fall.by[v] != none; v = h.low[fall.by[v]] {
		way = append(way, w.vias[downward][fall.by[v]])
	}
	s.unpack(w, way)
	return limit
}

// unpack sets s.steps to the arcs that a way of edges stands for. It opens the whole way one level
// at a time, so that the processor can wait for many reads of memory at once.
func (s *Searcher) unpack(w *Weights, way []via) {
	ups, downs, next := w.vias[upward], w.vias[downward], s.nextWay
	for {
		next = next[:0]
		for _, v := range way {
			if v.up < 0 {
				next = append(next, v)
			} else {
				next = append(next, downs[v.down], ups[v.up])
			}
		}
		if way, next = next, way; len(way) == len(next) {
			break
		}
	}
	for _, v := range way {
		s.steps = append(s.steps, step{v.down, ^v.up})
	}
	s.way, s.nextWay = way, next
}
