package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// regionSquares is the most squares of the level's grid that a region spans each way.
const regionSquares = 6

// A square is one square of the grid that the level's polygons were cut on.
type square struct{ x, z int32 }

// A grid maps points to squares, counting from just below the level's bounds.
type grid struct {
	origin  geom.Vec2
	perUnit float64 // squares in a unit of length
}

// scaled returns p measured in squares.
func (g *grid) scaled(p geom.Vec2) geom.Vec2 { return p.Sub(g.origin).Scale(g.perUnit) }

func (g *grid) square(p geom.Vec2) square {
	p = g.scaled(p)
	return square{int32(p.X), int32(p.Z)}
}

// regions divide a level's cells into the convex pieces that routing works on: its polygons,
// with only the large ones cut.
type regions struct {
	grid    grid
	squares []square // by cell
	of      []int32  // by cell
	cells   csr.Lists[graph.CellID]
}

func newRegions(l *graph.Level) *regions {
	spacing, corner := l.Spacing(), l.Bounds().Min
	origin := geom.Vec2{X: math.Floor(corner.X/spacing) - 1, Z: math.Floor(corner.Z/spacing) - 1}.Scale(spacing)
	r := &regions{grid: grid{origin, 1 / spacing}, squares: make([]square, l.NumCells()), of: make([]int32, l.NumCells())}
	for c := range r.squares {
		r.squares[c] = r.grid.square(centre(l.Edges(graph.CellID(c))))
	}
	polygons := csr.Group(l.NumPolygons(), func(add func(int32, graph.CellID)) {
		for c := range graph.CellID(l.NumCells()) {
			add(int32(l.CellPolygon(c)), c)
		}
	})

	// Each polygon's span of squares is divided evenly into parts. A long diagonal polygon leaves
	// most of them empty, so a part goes by its first cell.
	for p := range int32(polygons.Len()) {
		cells := polygons.Of(p)
		if len(cells) == 0 {
			continue
		}
		low, size := r.span(cells)
		across := (size.x + regionSquares - 1) / regionSquares
		down := (size.z + regionSquares - 1) / regionSquares
		firsts := map[int64]int32{}
		for _, c := range cells {
			x := int64(r.squares[c].x-low.x) * int64(across) / int64(size.x)
			z := int64(r.squares[c].z-low.z) * int64(down) / int64(size.z)
			part := z*int64(across) + x
			if _, ok := firsts[part]; !ok {
				firsts[part] = int32(c)
			}
			r.of[c] = firsts[part]
		}
	}

	// Numbering regions by their first cells keeps neighbours close in memory.
	count := int32(0)
	for c, first := range r.of {
		if r.of[c] = r.of[first]; int(first) == c {
			r.of[c] = count
			count++
		}
	}
	r.cells = csr.Group(int(count), func(add func(int32, graph.CellID)) {
		for c, region := range r.of {
			add(region, graph.CellID(c))
		}
	})
	return r
}

// span returns the rectangle of squares that holds the cells.
func (r *regions) span(cells []graph.CellID) (low, size square) {
	low = r.squares[cells[0]]
	high := low
	for _, c := range cells[1:] {
		s := r.squares[c]
		low = square{min(low.x, s.x), min(low.z, s.z)}
		high = square{max(high.x, s.x), max(high.z, s.z)}
	}
	return low, square{high.x - low.x + 1, high.z - low.z + 1}
}

// centre returns a point inside a cell: the mean of its corners.
func centre(edges []graph.Edge) geom.Vec2 {
	var sum geom.Vec2
	for i := range edges {
		sum = sum.Add(edges[i].A.XZ())
	}
	return sum.Scale(1 / float64(len(edges)))
}
