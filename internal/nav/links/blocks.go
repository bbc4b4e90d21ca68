package links

import (
	"iter"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A block is a square of whole tiles, for which links are generated together. It is one tile by
// default, and more where tiles are small beside a jump.
type block graph.Tile

// A blockGrid divides a level into blocks.
type blockGrid struct {
	tiles    int32 // along a side
	tileSize float64
}

func newBlockGrid(l *graph.Level, size float64) blockGrid {
	return blockGrid{int32(max(1, math.Round(size/l.TileSize()))), l.TileSize()}
}

func (g blockGrid) size() float64 { return float64(float64(g.tiles) * g.tileSize) }

func (g blockGrid) of(t graph.Tile) block {
	floor := func(i int32) int32 { return int32(math.Floor(float64(i) / float64(g.tiles))) }
	return block{floor(t.X), floor(t.Z)}
}

// bounds has no bound in height.
func (g blockGrid) bounds(b block) graph.Box {
	low := graph.Vec{X: float64(b.X), Z: float64(b.Z)}
	return graph.Box{Min: low.Scale(g.size()), Max: low.Add(graph.Vec{X: 1, Z: 1}).Scale(g.size())}.Grown(0, math.Inf(1))
}

// overlapping yields the blocks that a box overlaps in plan.
func (g blockGrid) overlapping(l *graph.Level, b graph.Box) iter.Seq[block] {
	return func(yield func(block) bool) {
		low, high := g.of(l.TileAt(b.Min)), g.of(l.TileAt(b.Max))
		for z := low.Z; z <= high.Z; z++ {
			for x := low.X; x <= high.X; x++ {
				if !yield(block{x, z}) {
					return
				}
			}
		}
	}
}

// samples yields those of a block's boundary. A segment that is no longer than whole is sampled as the
// import would, even if it leaves the block. A longer one is cut off there, so that the samples do
// not depend on distant ground.
func (g blockGrid) samples(l *graph.Level, o *Options, b block, whole float64) iter.Seq2[graph.Spot, graph.Vec] {
	outside := func(c graph.CellID) bool { return g.of(l.TileAt(l.CellBounds(c).Centre())) != b }
	return func(yield func(graph.Spot, graph.Vec) bool) {
		cells := l.AppendCellsWith(nil, g.bounds(b).Grown(whole, 0), graph.MasterKey)
		if whole == 0 {
			cells = slices.DeleteFunc(cells, outside)
		}
		for _, s := range boundary(l, slices.Values(cells)) {
			// A little less, so that no round length is on the limit.
			if s.length > 0.999*whole {
				s = segment{walls: slices.DeleteFunc(s.walls, func(w wall) bool { return outside(w.cell) })}
				for i := range s.walls {
					s.length += s.walls[i].length()
				}
			}
			if len(s.walls) == 0 {
				continue
			}
			for sample, outward := range s.samples(l, o) {
				if !outside(sample.Cell) && !yield(sample, outward) {
					return
				}
			}
		}
	}
}
