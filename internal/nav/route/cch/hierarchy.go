// Package cch is a customizable contraction hierarchy (Dibbelt, Strasser and Wagner, arXiv 1402.0402).
// [Dissect] orders a graph and [Contract] shapes it, once; [Hierarchy.Customize] fills in costs whenever
// they change; and a [Query] finds cheapest paths.
package cch

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
)

// none stands for no vertex or edge, and noParent is above every vertex.
const (
	none     = -1
	noParent = math.MaxInt32
)

// A Hierarchy is what is left by taking a graph's vertices away from the lowest up, and joining the
// neighbours of each: edges along which every cheapest path first rises and then falls.
// It holds for any costs; a [Metric] fills them in.
type Hierarchy struct {
	// up lists each vertex's higher neighbours, ascending. An edge is a place in up.Items.
	// The first neighbour is the vertex's parent, and the others are all among its ancestors.
	up   csr.Lists[int32]
	down csr.Lists[int32] // each vertex's edges from lower ones
	low  []int32          // by edge: its lower vertex
}

// Contract returns the hierarchy of a graph whose vertices are numbered in order of contraction.
func Contract(vertices int, appendNeighbours func(dst []int32, v int32) []int32) *Hierarchy {
	h := &Hierarchy{up: csr.Make[int32](vertices, 0)}
	firstChild, nextChild := slices.Repeat([]int32{none}, vertices), make([]int32, vertices)
	seenBy := slices.Clone(firstChild)
	var neighbours []int32
	for v := range int32(vertices) {
		neighbours = appendNeighbours(neighbours[:0], v)
		for child := firstChild[v]; child != none; child = nextChild[child] {
			neighbours = append(neighbours, h.up.Of(child)...)
		}
		for _, w := range neighbours {
			if w > v && seenBy[w] != v {
				seenBy[w] = v
				h.up.Items, h.low = append(h.up.Items, w), append(h.low, v)
			}
		}
		h.up.EndList()
		slices.Sort(h.up.Of(v))
		if parent := h.parent(v); parent != noParent {
			nextChild[v], firstChild[parent] = firstChild[parent], v
		}
	}
	h.down = csr.Group(vertices, func(add func(int32, int32)) {
		for edge, high := range h.up.Items {
			add(high, int32(edge))
		}
	})
	return h
}

func (h *Hierarchy) parent(v int32) int32 {
	if h.up.Start[v] == h.up.Start[v+1] {
		return noParent
	}
	return h.up.Items[h.up.Start[v]]
}
