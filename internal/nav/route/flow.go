package route

import (
	"math"
	"slices"
)

// A flowGraph finds smallest cuts in an undirected graph, by Dinic's algorithm.
type flowGraph struct {
	pipes []pipe  // pipes i and i^1 are the two directions of one edge
	first []int32 // by vertex: the head of its list of pipes
	// depth is the number of pipes with room between a source and each vertex, or none.
	// After a cut, the vertices that have a depth are on the sources' side.
	depth  []int32
	cursor []int32
	sink   []bool
	queue  []int32
}

type pipe struct{ to, next, capacity, room int32 }

func (g *flowGraph) reset(n int) {
	g.pipes = g.pipes[:0]
	g.first, g.depth, g.cursor, g.sink = resized(g.first, n), resized(g.depth, n), resized(g.cursor, n), resized(g.sink, n)
	fill(g.first, none)
}

func (g *flowGraph) join(a, b, capacity int32) {
	for _, ends := range [2][2]int32{{a, b}, {b, a}} {
		g.pipes = append(g.pipes, pipe{to: ends[1], next: g.first[ends[0]], capacity: capacity})
		g.first[ends[0]] = int32(len(g.pipes) - 1)
	}
}

// cut returns the size of the smallest cut between sources and sinks. It stops early once that
// is known to be limit or more.
func (g *flowGraph) cut(sources, sinks []int32, limit int32) int32 {
	for i := range g.pipes {
		g.pipes[i].room = g.pipes[i].capacity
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
	fill(g.depth, none)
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
		for p := g.first[v]; p != none; p = g.pipes[p].next {
			if to := g.pipes[p].to; g.pipes[p].room > 0 && g.depth[to] == none {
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
	for ; g.cursor[v] != none; g.cursor[v] = g.pipes[g.cursor[v]].next {
		p := g.cursor[v]
		if g.pipes[p].room == 0 || g.depth[g.pipes[p].to] != g.depth[v]+1 {
			continue
		}
		more := g.push(g.pipes[p].to, min(most-sent, g.pipes[p].room))
		g.pipes[p].room -= more
		g.pipes[p^1].room += more
		if sent += more; sent == most {
			break
		}
	}
	return sent
}

// resized returns s with n elements, reusing its memory. Their values are unspecified.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func fill[T any](s []T, v T) {
	for i := range s {
		s[i] = v
	}
}
