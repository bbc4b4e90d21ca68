package route

import (
	"math"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// islands divide the open ground into the parts that walking joins. With the few links between
// them, they tell what can be reached without a search.
type islands struct {
	islandOf    []int32 // by face; none in an excluded area
	islandCount int
	islandLinks csr.Lists[int32]            // for each island, the others that the terrain's links lead to
	cellGroups  func() csr.Lists[cellGroup] // by island
}

// A cellGroup is a run of one island's cells, which lie close together, and the box round them.
type cellGroup struct {
	bounds graph.Box
	cells  []graph.CellID
}

const cellsPerGroup = 64

func (t *Terrain) findIslands() {
	allowed := func(f int32) bool { return f != none && !math.IsInf(t.areaCosts[t.faces[f].area], 1) }
	joined := make(unionfind.Forest[uint32], 0, len(t.faces))
	joined.Add(len(t.faces))
	for v := range t.vertices {
		if f := t.vertices[v].faces; allowed(f[0]) && allowed(f[1]) {
			joined.Join(uint32(f[0]), uint32(f[1]))
		}
	}
	t.islandOf = slices.Repeat([]int32{none}, len(t.faces))
	for f := range int32(len(t.faces)) {
		if first := int32(joined.Root(uint32(f))); first != f {
			t.islandOf[f] = t.islandOf[first]
		} else if allowed(f) {
			t.islandOf[f] = int32(t.islandCount)
			t.islandCount++
		}
	}
	t.cellGroups = sync.OnceValue(t.groupCells)
}

func (t *Terrain) groupCells() csr.Lists[cellGroup] {
	cells := csr.Group(t.islandCount, func(add func(int32, graph.CellID)) {
		for c := range graph.CellID(len(t.faceOf)) {
			if t.open(c) {
				add(t.islandOf[t.faceOf[c]], c)
			}
		}
	})
	groups := csr.Make[cellGroup](t.islandCount, 0)
	for island := range int32(t.islandCount) {
		for run := range slices.Chunk(cells.Of(island), cellsPerGroup) {
			all := geom.EmptyBox
			for _, c := range run {
				bounds := t.level.CellBounds(c)
				all.Merge(&bounds)
			}
			groups.Items = append(groups.Items, cellGroup{all, run})
		}
		groups.EndList()
	}
	return groups
}

func (t *Terrain) linkIslands() {
	t.islandLinks = csr.Group(t.islandCount, func(add func(int32, int32)) {
		seen := map[[2]int32]bool{}
		for _, a := range t.links {
			if pair := [2]int32{t.island(a.From), t.island(a.To)}; pair[0] != pair[1] && !seen[pair] {
				seen[pair] = true
				add(pair[0], pair[1])
			}
		}
	})
}

// island returns the island of a spot on open ground.
func (t *Terrain) island(s graph.Spot) int32 { return t.islandOf[t.faceOf[s.Cell]] }

// A reachable holds the set of islands that can be reached from one of them.
type reachable struct {
	list []int32
	has  []bool
}

func (r *reachable) from(t *Terrain, start int32) {
	for _, island := range r.list {
		r.has[island] = false
	}
	if len(r.has) < t.islandCount {
		r.has = make([]bool, t.islandCount)
	}
	r.list, r.has[start] = append(r.list[:0], start), true
	for i := 0; i < len(r.list); i++ {
		for _, next := range t.islandLinks.Of(r.list[i]) {
			if !r.has[next] {
				r.list, r.has[next] = append(r.list, next), true
			}
		}
	}
}

// closest returns the point of those islands that is closest to p in a straight line.
func (r *reachable) closest(t *Terrain, p graph.Vec) graph.Spot {
	groups := t.cellGroups()
	best, least := graph.Spot{}, math.Inf(1)
	look := func(group *cellGroup) {
		for _, c := range group.cells {
			if squaredGap(t.level.CellBounds(c), p) >= least {
				continue
			}
			s := t.level.ClosestIn(c, p)
			if d := s.Pos.Sub(p); d.Dot(d) < least {
				best, least = s, d.Dot(d)
			}
		}
	}
	// The closest group gives a bound that rules out nearly all the others.
	var first *cellGroup
	gap := math.Inf(1)
	for _, island := range r.list {
		for i := groups.Start[island]; i < groups.Start[island+1]; i++ {
			if g := squaredGap(groups.Items[i].bounds, p); g < gap {
				first, gap = &groups.Items[i], g
			}
		}
	}
	look(first)
	for _, island := range r.list {
		for i := groups.Start[island]; i < groups.Start[island+1]; i++ {
			if group := &groups.Items[i]; group != first && squaredGap(group.bounds, p) < least {
				look(group)
			}
		}
	}
	return best
}

// squaredGap returns the square of the distance from a box to p.
func squaredGap(b graph.Box, p graph.Vec) float64 {
	x, y, z := p.X-geom.Clamp(p.X, b.Min.X, b.Max.X), p.Y-geom.Clamp(p.Y, b.Min.Y, b.Max.Y), p.Z-geom.Clamp(p.Z, b.Min.Z, b.Max.Z)
	return float64(x*x) + float64(y*y) + float64(z*z)
}
