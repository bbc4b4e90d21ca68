package cch

import (
	"math"
	"slices"
)

// An Endpoint is a vertex at which a path may start or end, and the cost of doing so.
type Endpoint struct {
	Vertex int32
	Cost   float64
}

// A Path goes from the vertex First, which is -1 if there is no path, by its Steps.
type Path struct {
	First int32
	Steps []Step
}

// A Step takes an arc to a vertex.
type Step struct{ Arc, To int32 }

// A Query reuses its memory between searches. The zero value is ready.
type Query struct {
	searches     [2]upwardSearch
	way, nextWay []shortcut
}

// An upwardSearch is one half of a query: the costs from the start, or to the goal,
// of that end's ancestors.
type upwardSearch struct {
	cost []float64 // by vertex; +Inf between queries
	by   []int32   // by vertex: the edge that gave the cost, or none for an endpoint
}

// start begins a search, and returns the lowest vertex.
func (u *upwardSearch) start(vertices int, endpoints []Endpoint) int32 {
	if len(u.cost) < vertices {
		u.cost, u.by = slices.Repeat([]float64{math.Inf(1)}, vertices), make([]int32, vertices)
	}
	lowest := int32(noParent)
	for _, s := range endpoints {
		u.cost[s.Vertex], u.by[s.Vertex] = s.Cost, none
		lowest = min(lowest, s.Vertex)
	}
	return lowest
}

// relax passes v's cost up its edges, unless it is limit or more, and clears it.
func (u *upwardSearch) relax(h *Hierarchy, weights []float32, v int32, limit float64) {
	cost := u.cost
	here := cost[v]
	cost[v] = math.Inf(1)
	if here >= limit {
		return
	}
	first := h.up.Start[v]
	above := h.up.Items[first:h.up.Start[v+1]]
	weights = weights[first:][:len(above)]
	for i, w := range above {
		if there := here + float64(weights[i]); there < cost[w] {
			cost[w], u.by[w] = there, first+int32(i)
		}
	}
}

// Cheapest sets p to the cheapest path from the starts to the ends that costs less than limit, and
// returns its cost, which is limit if there is none. The starts must all be neighbours, and so must the ends.
func (q *Query) Cheapest(p *Path, m *Metric, starts, ends []Endpoint, limit float64) float64 {
	h := m.hierarchy
	rise, fall := &q.searches[upward], &q.searches[downward]
	a, b := rise.start(h.up.Len(), starts), fall.start(h.up.Len(), ends)
	top := int32(none)
	for v := min(a, b); v != noParent; v = min(a, b) {
		if through := rise.cost[v] + fall.cost[v]; through < limit {
			top, limit = v, through
		}
		if v == a {
			rise.relax(h, m.costs[upward], v, limit)
			a = h.parent(v)
		}
		if v == b {
			fall.relax(h, m.costs[downward], v, limit)
			b = h.parent(v)
		}
	}
	p.First, p.Steps = top, p.Steps[:0]
	if top == none {
		return limit
	}

	way := q.way[:0]
	for ; rise.by[p.First] != none; p.First = h.low[rise.by[p.First]] {
		way = append(way, m.shortcuts[upward][rise.by[p.First]])
	}
	slices.Reverse(way)
	for v := top; fall.by[v] != none; v = h.low[fall.by[v]] {
		way = append(way, m.shortcuts[downward][fall.by[v]])
	}
	q.unpack(p, m, way)
	return limit
}

// unpack sets p.Steps to the arcs that a way of edges stands for. It opens the whole way one level
// at a time, so that the processor can wait for many reads of memory at once.
func (q *Query) unpack(p *Path, m *Metric, way []shortcut) {
	ups, downs, next := m.shortcuts[upward], m.shortcuts[downward], q.nextWay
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
		p.Steps = append(p.Steps, Step{v.down, ^v.up})
	}
	q.way, q.nextWay = way, next
}
