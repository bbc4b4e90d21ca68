package bake

import (
	"errors"
	"fmt"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A baker bakes one tile after another, and reuses its memory. Keep one for each goroutine.
type baker struct {
	*grid
	x0, z0 int32 // the first column of the tile's margin, in voxels from the origin

	field    field
	floors   floors
	regions  regions
	outlines outlines
	mesh     triangulation
	ground   heightMap
	tangles  int // tiles that had to keep their whole outlines
}

func newBaker(g *grid) *baker {
	columns, corners := int(g.width*g.width), int((g.side+1)*(g.side+1))
	return &baker{
		grid:     g,
		field:    field{first: make([]int32, columns), low: make([]float64, g.width), high: make([]float64, g.width)},
		floors:   floors{start: make([]int32, columns+1)},
		regions:  regions{last: make([]int32, columns)},
		outlines: outlines{firstAt: make([]int32, corners), stamps: make([]int32, corners)},
		ground:   heightMap{corners: make([]cornerSample, corners)},
	}
}

// errTangled means that simplified outlines cross, which simplify is meant to rule out.
var errTangled = errors.New("its outlines cross each other")

// bake returns the polygons of a tile. The triangles may be in any order.
func (b *baker) bake(t Tile, triangles []*Triangle) ([]polygon, error) {
	b.x0, b.z0 = t.X*b.side-b.margin, t.Z*b.side-b.margin
	err := b.rasterise(triangles)
	var polygons []polygon
	if err == nil {
		b.findFloors()
		b.erode()
		b.growRegions()
		b.trace()
		b.simplify()
		if polygons, err = b.polygonise(); err != nil { // a jagged tile is better than no level
			for i := range b.outlines.points {
				b.outlines.points[i].keep = true
			}
			b.tangles++
			polygons, err = b.polygonise()
		}
	}
	if err != nil {
		square := b.bounds(t, 0)
		return nil, fmt.Errorf("the tile from (%.6g, %.6g) to (%.6g, %.6g) on the ground: %w", square.Min.X, square.Min.Z, square.Max.X, square.Max.Z, err)
	}
	return polygons, nil
}

// A vertex is a point of a tile's mesh: in 1/subvoxel of a voxel from the tile's corner, and in
// millimetres of height.
type vertex struct{ x, y, z int32 }

const subvoxel = 1024

// A polygon is a convex piece of a tile's ground.
type polygon struct {
	area    uint8
	part    int32    // polygons that are joined within the tile have the same; numbered from 0 as they come
	corners []vertex // anticlockwise
	detail  []vertex // three for each triangle; none if the corners say it all
}

// turn is twice the signed area of a triangle in plan: positive when c is to the left of a-b.
func turn(a, b, c vertex) int64 {
	return int64(b.x-a.x)*int64(c.z-a.z) - int64(b.z-a.z)*int64(c.x-a.x)
}

func (v vertex) plan() geom.Vec2 { return geom.Vec2{X: float64(v.x), Z: float64(v.z)} }

// resize returns a slice of n values that may be stale, in the memory of s if that is enough.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}
