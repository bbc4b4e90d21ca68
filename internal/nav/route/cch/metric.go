package cch

import (
	"math"
	"slices"
)

// The directions in which an edge can be taken.
const (
	upward = iota
	downward
)

// A Metric is the costs of a hierarchy's edges. It is immutable.
type Metric struct {
	hierarchy *Hierarchy
	costs     [2][]float32 // by direction and edge
	shortcuts [2][]shortcut
}

// A shortcut says what an edge stands for: the edge down to a lower vertex, then the edge up from it.
// If up is negative, down is the ID of an Arc instead, and ^up the vertex that it leads to.
type shortcut struct{ down, up int32 }

// An Arc of the graph joins a vertex to a higher one. A direction that cannot be taken costs +Inf.
type Arc struct {
	ID, To   int32
	Up, Down float32
}

// Customize returns the metric for a graph's arcs. If prev is not nil, only the arcs of the vertices
// in stale may differ from its own, and only what they bear on is redone. It writes to stale.
func (h *Hierarchy) Customize(prev *Metric, stale []bool, appendArcs func(dst []Arc, v int32) []Arc) *Metric {
	m := &Metric{hierarchy: h}
	for d := range m.costs {
		if prev == nil {
			m.costs[d], m.shortcuts[d] = make([]float32, len(h.low)), make([]shortcut, len(h.low))
		} else {
			m.costs[d], m.shortcuts[d] = slices.Clone(prev.costs[d]), slices.Clone(prev.shortcuts[d])
		}
	}
	var arcs []Arc
	edgeTo := make([]int32, h.up.Len())
	for v := range int32(h.up.Len()) {
		if prev != nil && !stale[v] {
			continue
		}
		arcs = appendArcs(arcs[:0], v)
		if m.customizeVertex(v, arcs, edgeTo); prev != nil && !m.sameAt(prev, v) {
			for _, above := range h.up.Of(v) {
				stale[above] = true
			}
		}
	}
	return m
}

// Bytes returns the memory that the metric takes.
func (m *Metric) Bytes() int { return 24 * len(m.hierarchy.low) }

func (m *Metric) sameAt(prev *Metric, v int32) bool {
	first, end := m.hierarchy.up.Start[v], m.hierarchy.up.Start[v+1]
	return slices.Equal(m.costs[upward][first:end], prev.costs[upward][first:end]) &&
		slices.Equal(m.costs[downward][first:end], prev.costs[downward][first:end])
}

// customizeVertex prices the edges up from v, given those of all lower vertices.
func (m *Metric) customizeVertex(v int32, arcs []Arc, edgeTo []int32) {
	h := m.hierarchy
	up, down := m.costs[upward], m.costs[downward]
	upShortcuts, downShortcuts := m.shortcuts[upward], m.shortcuts[downward]
	for edge := h.up.Start[v]; edge < h.up.Start[v+1]; edge++ {
		edgeTo[h.up.Items[edge]] = edge
		up[edge], down[edge] = float32(math.Inf(1)), float32(math.Inf(1))
		upShortcuts[edge], downShortcuts[edge] = shortcut{}, shortcut{}
	}
	for _, a := range arcs {
		edge := edgeTo[a.To]
		if a.Up < up[edge] {
			up[edge], upShortcuts[edge] = a.Up, shortcut{a.ID, ^a.To}
		}
		if a.Down < down[edge] {
			down[edge], downShortcuts[edge] = a.Down, shortcut{a.ID, ^v}
		}
	}
	// A lower neighbour offers a way to and from each of its own neighbours above v.
	for _, near := range h.down.Of(v) {
		toLow, fromLow := down[near], up[near]
		for far, end := near+1, h.up.Start[h.low[near]+1]; far < end; far++ {
			edge := edgeTo[h.up.Items[far]]
			if cost := toLow + up[far]; cost < up[edge] {
				up[edge], upShortcuts[edge] = cost, shortcut{near, far}
			}
			if cost := down[far] + fromLow; cost < down[edge] {
				down[edge], downShortcuts[edge] = cost, shortcut{far, near}
			}
		}
	}
}
