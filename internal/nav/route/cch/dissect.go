package cch

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// An Edge joins two vertices, and costs Capacity to cut.
type Edge struct{ From, To, Capacity int32 }

// Dissect halves a graph across as little capacity as it can, then each half, and so on. A vertex's
// code says which half it fell in each time, from the highest bit down. Any order of contraction
// gives the same costs; one that puts each cut after its two halves gives them quickly.
func Dissect(centres []geom.Vec2, edges []Edge) (codes []uint64) {
	n := len(centres)
	d := dissector{centres: centres, local: slices.Repeat([]int32{none}, n), codes: make([]uint64, n)}
	d.edges = csr.Group(n, func(add func(int32, Edge)) {
		for _, e := range edges {
			add(e.From, e)
		}
	})
	all := make([]int32, n)
	for v := range all {
		all[v] = int32(v)
	}
	d.split(all, 1<<63)
	return d.codes
}

// A dissector halves sets of vertices by inertial flow: along each of a
// few directions, it finds the smallest cut between the first vertices and the last.
type dissector struct {
	centres []geom.Vec2
	edges   csr.Lists[Edge]
	local   []int32 // a vertex's place in the set being halved, or none
	flow    flowGraph
	codes   []uint64
}

// split sets bit in the codes of one half of a set, and goes on within each half.
func (d *dissector) split(set []int32, bit uint64) {
	if len(set) < 2 || bit == 0 {
		return
	}
	first := d.halve(set)
	var halves [2][]int32
	for i, v := range set {
		if first[i] {
			halves[0] = append(halves[0], v)
		} else {
			halves[1] = append(halves[1], v)
			d.codes[v] |= bit
		}
	}
	d.split(halves[0], bit>>1)
	d.split(halves[1], bit>>1)
}

// halve says which of a set's vertices go in its first half. Each half gets a quarter or more.
func (d *dissector) halve(set []int32) []bool {
	for i, v := range set {
		d.local[v] = int32(i)
	}
	d.flow.reset(len(set))
	for i, v := range set {
		for _, t := range d.edges.Of(v) {
			if j := d.local[t.To]; j != none {
				d.flow.join(int32(i), j, t.Capacity)
			}
		}
	}
	sorted := make([]int32, len(set))
	for i, v := range set {
		sorted[i], d.local[v] = int32(i), none
	}

	first := make([]bool, len(set))
	reach := make([]float64, len(set))
	quarter := (len(set) + 3) / 4
	smallest := int32(math.MaxInt32)
	for _, direction := range []geom.Vec2{{X: 1}, {Z: 1}, {X: 1, Z: 1}, {X: 1, Z: -1}} {
		for i, v := range set {
			reach[i] = d.centres[v].Dot(direction)
		}
		slices.SortFunc(sorted, func(a, b int32) int {
			return cmp.Or(cmp.Compare(reach[a], reach[b]), cmp.Compare(a, b))
		})
		if cut := d.flow.cut(sorted[:quarter], sorted[len(set)-quarter:], smallest); cut < smallest {
			smallest = cut
			for i := range first {
				first[i] = d.flow.depth[i] != none
			}
		}
	}
	return first
}
