package cch

import (
	"math"
	"slices"
)

// A flowGraph finds smallest cuts in an undirected graph, by Dinic's algorithm.
type flowGraph struct {
	arcs  []flowArc // arcs i and i^1 are the two directions of one edge
	first []int32   // by vertex: the head of its list of arcs
	// depth is the number of arcs with residual capacity between a source and each vertex, or none.
	// After a cut, the vertices that have a depth are on the sources' side.
	depth  []int32
	cursor []int32
	sink   []bool
	queue  []int32
}

type flowArc struct{ to, next, capacity, residual int32 }

func (g *flowGraph) reset(n int) {
	g.arcs, g.first = g.arcs[:0], slices.Repeat([]int32{none}, n)
	g.depth, g.cursor, g.sink = make([]int32, n), make([]int32, n), make([]bool, n)
}

func (g *flowGraph) join(a, b, capacity int32) {
	for _, ends := range [2][2]int32{{a, b}, {b, a}} {
		g.arcs = append(g.arcs, flowArc{to: ends[1], next: g.first[ends[0]], capacity: capacity})
		g.first[ends[0]] = int32(len(g.arcs) - 1)
	}
}

// cut returns the size of the smallest cut between sources and sinks. It stops early once that
// is known to be limit or more.
func (g *flowGraph) cut(sources, sinks []int32, limit int32) int32 {
	for i := range g.arcs {
		g.arcs[i].residual = g.arcs[i].capacity
	}
	clear(g.sink)
	for _, v := range sinks {
		g.sink[v] = true
	}
	total := int32(0)
	for total < limit && g.layer(sources) {
		copy(g.cursor, g.first)
		for _, v := range sources {
			total += g.push(v, math.MaxInt32)
		}
	}
	return total
}

// layer sets the depths, and reports whether a sink can be reached.
func (g *flowGraph) layer(sources []int32) bool {
	for v := range g.depth {
		g.depth[v] = none
	}
	g.queue = append(g.queue[:0], sources...)
	for _, v := range sources {
		g.depth[v] = 0
	}
	reached := false
	for i := 0; i < len(g.queue); i++ {
		v := g.queue[i]
		if g.sink[v] {
			reached = true
			continue
		}
		for p := g.first[v]; p != none; p = g.arcs[p].next {
			if to := g.arcs[p].to; g.arcs[p].residual > 0 && g.depth[to] == none {
				g.depth[to] = g.depth[v] + 1
				g.queue = append(g.queue, to)
			}
		}
	}
	return reached
}

// push sends up to most from v to the sinks, ever deeper, and returns how much it sent.
func (g *flowGraph) push(v, most int32) int32 {
	if g.sink[v] {
		return most
	}
	sent := int32(0)
	for ; g.cursor[v] != none; g.cursor[v] = g.arcs[g.cursor[v]].next {
		p := g.cursor[v]
		if g.arcs[p].residual == 0 || g.depth[g.arcs[p].to] != g.depth[v]+1 {
			continue
		}
		more := g.push(g.arcs[p].to, min(most-sent, g.arcs[p].residual))
		g.arcs[p].residual -= more
		g.arcs[p^1].residual += more
		if sent += more; sent == most {
			break
		}
	}
	return sent
}
