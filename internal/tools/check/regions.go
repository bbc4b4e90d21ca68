package check

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const noRegion = -1

// regions are the parts of a ground that edges join, and the links between them.
type regions struct {
	of      []int // by cell; noRegion for one that paths keep off
	area    []float64
	out, in [][]int // by region: those that its links lead to, and come from
}

func newRegions(level *graph.Level, rules *route.Rules) *regions {
	r := &regions{of: slices.Repeat([]int{noRegion}, level.NumCells())}
	var stack []graph.CellID
	enter := func(c graph.CellID) {
		if c != graph.NoCell && r.of[c] == noRegion && !math.IsInf(rules.AreaCosts[level.CellArea(c)], 1) {
			r.of[c], stack = len(r.area), append(stack, c)
		}
	}
	for first := range level.Cells() {
		if enter(first); len(stack) == 0 {
			continue
		}
		area := 0.0
		for len(stack) > 0 {
			edges := level.Edges(stack[len(stack)-1])
			stack = stack[:len(stack)-1]
			for i, e := range edges {
				area += geom.Turn(edges[0].A, e.A, edges[(i+1)%len(edges)].A) / 2
				enter(e.Across)
			}
		}
		r.area = append(r.area, area)
	}
	r.out, r.in = make([][]int, len(r.area)), make([][]int, len(r.area))
	for _, arc := range level.Arcs() {
		if from, to := r.of[arc.From.Cell], r.of[arc.To.Cell]; from != noRegion && to != noRegion && rules.Layers.Meets(arc.Layers) {
			r.out[from], r.in[to] = append(r.out[from], to), append(r.in[to], from)
		}
	}
	return r
}

// hub returns a region of "the rest": the strongly connected component that has the most of the cells,
// and of those the most ground. A lone cell has no others to be with, so then only ground counts.
func (r *regions) hub(cells []graph.CellID) int {
	component := r.components()
	count, area := make([]int, len(component)), make([]float64, len(component))
	for region, leader := range component {
		area[leader] += r.area[region]
	}
	for _, c := range cells {
		if len(cells) > 1 && c != graph.NoCell && r.of[c] != noRegion {
			count[component[r.of[c]]]++
		}
	}
	best := noRegion
	for _, leader := range component {
		if best == noRegion || count[leader] > count[best] || count[leader] == count[best] && area[leader] > area[best] {
			best = leader
		}
	}
	return best
}

// components names each region's strongly connected component by one of its regions, with Kosaraju's algorithm.
func (r *regions) components() []int {
	var finished []int
	seen := make([]bool, len(r.area))
	for region := range r.area {
		walk(r.out, seen, region, func(done int) { finished = append(finished, done) })
	}
	clear(seen)
	component := make([]int, len(r.area))
	for _, leader := range slices.Backward(finished) {
		walk(r.in, seen, leader, func(done int) { component[done] = leader })
	}
	return component
}

// reach says which regions can be reached from one, and which can reach it.
func (r *regions) reach(region int) (from, to []bool) {
	from, to = make([]bool, len(r.area)), make([]bool, len(r.area))
	if region != noRegion {
		walk(r.out, from, region, func(int) {})
		walk(r.in, to, region, func(int) {})
	}
	return from, to
}

// walk searches depth first through what is not yet seen, and reports each region as it leaves it.
func walk(next [][]int, seen []bool, region int, leave func(int)) {
	if seen[region] {
		return
	}
	seen[region] = true
	for _, other := range next[region] {
		walk(next, seen, other, leave)
	}
	leave(region)
}
