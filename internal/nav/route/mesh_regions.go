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
	return square{floor(p.X), floor(p.Z)}
}

// floor rounds down, for a patch may reach past the grid's origin.
func floor(x float64) int32 { return int32(math.Floor(x)) }

// regions divide the cells of a level, as it was loaded, into the convex pieces that routing works on:
// its polygons, with only the large ones cut. All of the level's meshes share them.
type regions struct {
	grid grid
	// seam is how far apart the two sides of a joined edge can be, and inset is how far
	// paths keep from corners while they are worked on.
	seam, inset float64
	epsilon     float64 // a distance that only rounding makes

	regionOf []int32 // by cell
	cellsOf  csr.Lists[graph.CellID]
	order    order
}

func newRegions(l *graph.Level) *regions {
	spacing, corner := l.Spacing(), l.Bounds().Min
	origin := geom.Vec2{X: math.Floor(corner.X/spacing) - 1, Z: math.Floor(corner.Z/spacing) - 1}.Scale(spacing)
	r := &regions{
		grid: grid{origin, 1 / spacing}, seam: 0.03 * l.Metre(), inset: 1e-5 * l.Metre(), epsilon: 1e-7 * l.Metre(),
		regionOf: make([]int32, l.NumCells()),
	}
	var placed []placedCell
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
		placed = r.appendPlaced(placed[:0], l, cells)
		low, size := span(placed)
		across := (size.x + regionSquares - 1) / regionSquares
		down := (size.z + regionSquares - 1) / regionSquares
		firsts := map[int64]int32{}
		for _, c := range placed {
			x := int64(c.x-low.x) * int64(across) / int64(size.x)
			z := int64(c.z-low.z) * int64(down) / int64(size.z)
			part := z*int64(across) + x
			if _, ok := firsts[part]; !ok {
				firsts[part] = int32(c.id)
			}
			r.regionOf[c.id] = firsts[part]
		}
	}

	// Numbering regions by their first cells keeps neighbours close in memory.
	count := int32(0)
	for c, first := range r.regionOf {
		if r.regionOf[c] = r.regionOf[first]; int(first) == c {
			r.regionOf[c] = count
			count++
		}
	}
	r.cellsOf = csr.Group(int(count), func(add func(int32, graph.CellID)) {
		for c, region := range r.regionOf {
			add(region, graph.CellID(c))
		}
	})
	return r
}

// A placedCell is a cell and the square that it is in.
type placedCell struct {
	id graph.CellID
	square
	middle geom.Vec2 // in squares
}

func (r *regions) appendPlaced(dst []placedCell, l *graph.Level, cells []graph.CellID) []placedCell {
	for _, c := range cells {
		middle := centre(l.Edges(c))
		dst = append(dst, placedCell{c, r.grid.square(middle), r.grid.scaled(middle)})
	}
	return dst
}

// span returns the rectangle of squares that holds the cells.
func span(cells []placedCell) (low, size square) {
	low = cells[0].square
	high := low
	for _, s := range cells[1:] {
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
