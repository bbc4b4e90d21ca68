package route

import (
	"math"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An areaSet is indexed by AreaID.
type areaSet [math.MaxUint8 + 1]bool

// islands divide the open ground into the parts that walking joins. With the few links between
// them, they tell what can be reached without a search.
type islands struct {
	of     []int32 // by face; none in an excluded area
	count  int
	blocks func() groups[block] // by island
}

// A block is a run of one island's cells, which lie close together, and the box round them.
type block struct {
	bounds graph.Box
	cells  []graph.CellID
}

const blockCells = 64

func (n *network) islandsWithout(excluded areaSet) *islands {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.islands[excluded] == nil {
		if len(n.islands) == keptTerrains {
			clear(n.islands)
		}
		n.islands[excluded] = newIslands(n, &excluded)
	}
	return n.islands[excluded]
}

func newIslands(n *network, excluded *areaSet) *islands {
	is := &islands{of: make([]int32, len(n.faces))}
	fill(is.of, none)
	var todo []int32
	visit := func(f int32) {
		if f != none && is.of[f] == none && !excluded[n.faces[f].area] {
			is.of[f] = int32(is.count)
			todo = append(todo, f)
		}
	}
	for seed := range int32(len(n.faces)) {
		if visit(seed); len(todo) == 0 {
			continue
		}
		for len(todo) > 0 {
			f := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			for _, v := range n.ofFace.of(f) {
				visit(n.vertices[v].faces[0])
				visit(n.vertices[v].faces[1])
			}
		}
		is.count++
	}
	is.blocks = sync.OnceValue(func() groups[block] { return is.boxCells(n.floor) })
	return is
}

func (is *islands) boxCells(fl *floor) groups[block] {
	cells := groupBy(is.count, func(add func(int32, graph.CellID)) {
		for c, f := range fl.faceOf {
			if f != none && is.of[f] != none {
				add(is.of[f], graph.CellID(c))
			}
		}
	})
	blocks := groups[block]{start: []int32{0}}
	for island := range int32(is.count) {
		for run := range slices.Chunk(cells.of(island), blockCells) {
			all := fl.level.CellBounds(run[0])
			for _, c := range run[1:] {
				b := fl.level.CellBounds(c)
				all.Min = graph.Vec{X: min(all.Min.X, b.Min.X), Y: min(all.Min.Y, b.Min.Y), Z: min(all.Min.Z, b.Min.Z)}
				all.Max = graph.Vec{X: max(all.Max.X, b.Max.X), Y: max(all.Max.Y, b.Max.Y), Z: max(all.Max.Z, b.Max.Z)}
			}
			blocks.items = append(blocks.items, block{all, run})
		}
		blocks.start = append(blocks.start, int32(len(blocks.items)))
	}
	return blocks
}

func newFerries(t *Terrain) groups[int32] {
	seen := map[[2]int32]bool{}
	var pairs [][2]int32
	for _, a := range t.links {
		if pair := [2]int32{t.island(a.From), t.island(a.To)}; pair[0] != pair[1] && !seen[pair] {
			seen[pair] = true
			pairs = append(pairs, pair)
		}
	}
	return groupBy(t.islands.count, func(add func(int32, int32)) {
		for _, pair := range pairs {
			add(pair[0], pair[1])
		}
	})
}

// island returns the island of a spot on open ground.
func (t *Terrain) island(s graph.Spot) int32 { return t.islands.of[t.faceOf[s.Cell]] }

// A reach is the set of islands that can be reached from one of them.
type reach struct {
	list []int32
	has  []bool
}

func (r *reach) from(t *Terrain, start int32) {
	for _, island := range r.list {
		r.has[island] = false
	}
	if len(r.has) < t.islands.count {
		r.has = make([]bool, t.islands.count)
	}
	r.list, r.has[start] = append(r.list[:0], start), true
	for i := 0; i < len(r.list); i++ {
		for _, next := range t.ferries.of(r.list[i]) {
			if !r.has[next] {
				r.list, r.has[next] = append(r.list, next), true
			}
		}
	}
}

// closest returns the point of those islands that is closest to p in a straight line.
func (r *reach) closest(t *Terrain, p graph.Vec) graph.Spot {
	blocks := t.islands.blocks()
	best, least := graph.Spot{}, math.Inf(1)
	look := func(b *block) {
		for _, c := range b.cells {
			if squaredGap(t.level.CellBounds(c), p) >= least {
				continue
			}
			s := t.level.ClosestIn(c, p)
			if d := s.Pos.Sub(p); d.Dot(d) < least {
				best, least = s, d.Dot(d)
			}
		}
	}
	// The closest block gives a bound that rules out nearly all the others.
	var first *block
	gap := math.Inf(1)
	for _, island := range r.list {
		for i := blocks.start[island]; i < blocks.start[island+1]; i++ {
			if g := squaredGap(blocks.items[i].bounds, p); g < gap {
				first, gap = &blocks.items[i], g
			}
		}
	}
	look(first)
	for _, island := range r.list {
		for i := blocks.start[island]; i < blocks.start[island+1]; i++ {
			if b := &blocks.items[i]; b != first && squaredGap(b.bounds, p) < least {
				look(b)
			}
		}
	}
	return best
}

// squaredGap returns the square of the distance from a box to p.
func squaredGap(b graph.Box, p graph.Vec) float64 {
	x, y, z := p.X-clamp(p.X, b.Min.X, b.Max.X), p.Y-clamp(p.Y, b.Min.Y, b.Max.Y), p.Z-clamp(p.Z, b.Min.Z, b.Max.Z)
	return float64(x*x) + float64(y*y) + float64(z*z)
}
