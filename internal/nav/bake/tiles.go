package bake

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// Limits on one bake. Each is checked before any tile is baked.
const (
	maxColumns = 20_000_000_000 // that triangles pass through, in all
	maxTiles   = 1 << 19
	maxUses    = 1 << 26 // of a triangle by a tile
)

const lessToBake = "bake a part with --min and --max, or check --units"

// A tile is the input and the result of one square of the level.
type tile struct {
	Tile
	triangles []*Triangle
	input     uint64 // a hash of them
	polygons  []polygon
	firstPart int32 // the number of its part 0 among those of all tiles
}

// planTiles returns, in order, the tiles that may have ground, each with the triangles that touch it.
func (g *grid) planTiles(triangles []Triangle) ([]tile, error) {
	walkable, extent := make([]bool, len(triangles)), geom.EmptyBox
	for i := range triangles {
		corners := triangles[i].Corners[:]
		if box := geom.BoxOf(corners...); g.isWalkable(geom.Normal(corners)) && box.Overlaps(g.Bounds) {
			box = intersection(box, g.Bounds)
			walkable[i] = true
			extent.Merge(&box)
		}
	}
	if !slices.Contains(walkable, true) {
		return nil, nil
	}
	if err := g.checkSize(triangles, walkable, extent); err != nil {
		return nil, err
	}
	lists, uses := map[Tile][]*Triangle{}, 0
	for _, listing := range []bool{false, true} { // only ground makes a tile, and not by its margin
		for i := range triangles {
			margin := g.margin
			if !listing {
				if margin = 0; !walkable[i] {
					continue
				}
			}
			g.eachTile(&triangles[i], margin, extent, func(t Tile) bool {
				if list, wanted := lists[t]; !listing {
					lists[t] = nil
				} else if wanted {
					lists[t] = append(list, &triangles[i])
				}
				uses++
				return len(lists) <= maxTiles && uses <= maxUses
			})
			if len(lists) > maxTiles || uses > maxUses {
				return nil, fmt.Errorf("its triangles are spread over too many tiles of %g; use a larger --voxel, %s", g.TileSize(), lessToBake)
			}
		}
	}
	tiles := make([]tile, 0, len(lists))
	for _, t := range slices.SortedFunc(maps.Keys(lists), Tile.Compare) {
		tiles = append(tiles, tile{Tile: t, triangles: lists[t]})
	}
	return tiles, nil
}

func intersection(a, b geom.Box) geom.Box {
	return geom.Box{
		Min: geom.Vec{X: max(a.Min.X, b.Min.X), Y: max(a.Min.Y, b.Min.Y), Z: max(a.Min.Z, b.Min.Z)},
		Max: geom.Vec{X: min(a.Max.X, b.Max.X), Y: min(a.Max.Y, b.Max.Y), Z: min(a.Max.Z, b.Max.Z)},
	}
}

// checkSize refuses geometry whose ground, within extent, is too far out or too large.
func (g *grid) checkSize(triangles []Triangle, walkable []bool, extent geom.Box) error {
	if far := max(-extent.Min.X, extent.Max.X, -extent.Min.Z, extent.Max.Z); far/g.Voxel > maxVoxels/2 {
		return fmt.Errorf("it has ground %.3g from the origin, and voxels of %g reach to %.3g; move it nearer, use a larger --voxel, %s",
			far, g.Voxel, maxVoxels/2*g.Voxel, lessToBake)
	}
	if far := max(-extent.Min.Y, extent.Max.Y); g.millimetres(far) >= maxMillimetres {
		return fmt.Errorf("it has ground at a height of %.3g, and the limit is 1,000 km either way; move it nearer, %s", far, lessToBake)
	}
	var ground, columns float64
	within := extent.Grown(0, math.Inf(1))
	for i := range triangles {
		corners := triangles[i].Corners[:]
		box := intersection(geom.BoxOf(corners...), within)
		if size := box.Max.Sub(box.Min); size.X >= 0 && size.Z >= 0 {
			area := min(math.Abs(geom.AreaXZ(corners)), size.X*size.Z)
			if columns += area/(g.Voxel*g.Voxel) + (size.X+size.Z)/g.Voxel; walkable[i] {
				ground += area
			}
		}
	}
	size := extent.Max.Sub(extent.Min)
	if cells := min(ground, size.X*size.Z) / (g.Spacing * g.Spacing); cells > build.MaxCells {
		return fmt.Errorf("its ground is %.6g by %.6g, which at a spacing of %g is about %.0f cells, and the limit is %d; use --spacing %.2g or more, %s",
			size.X, size.Z, g.Spacing, cells, build.MaxCells, 1.5*g.Spacing*math.Sqrt(cells/build.MaxCells), lessToBake)
	}
	if columns > maxColumns {
		return fmt.Errorf("its ground is %.6g by %.6g, which is about %.2g voxels of %g, and the limit is %.2g; use --voxel %.2g or more, %s",
			size.X, size.Z, columns, g.Voxel, float64(maxColumns), 1.1*g.Voxel*math.Sqrt(columns/maxColumns), lessToBake)
	}
	return nil
}

// eachTile visits the tiles near a box that are within some voxels of a triangle, until visit returns false.
func (g *grid) eachTile(t *Triangle, voxels int32, within geom.Box, visit func(Tile) bool) {
	low, high := g.tileRange(within)
	s := newSweep(g.snap(t.Corners[0]), g.snap(t.Corners[1]), g.snap(t.Corners[2]))
	margin, side := float64(voxels), float64(g.side)
	for z := max(low.Z, g.tileAt(s[0].Z-margin)); z <= min(high.Z, g.tileAt(s[2].Z+margin)); z++ {
		var room [5]geom.Vec
		from := float64(float64(z) * side)
		left, right := extentX(s.between(room[:0], from-margin, from+side+margin))
		for x := max(low.X, g.tileAt(left-margin)); x <= min(high.X, g.tileAt(right+margin)); x++ {
			if !visit(Tile{x, z}) {
				return
			}
		}
	}
}

// hashInput sums up all that a tile's result depends on, but for the settings.
func hashInput(triangles []*Triangle) uint64 {
	var sum uint64
	add := func(v uint64) { sum = geom.Mix(sum ^ v) }
	numbers := map[*solid]uint64{}
	for _, t := range triangles {
		for _, p := range t.Corners {
			add(math.Float64bits(p.X))
			add(math.Float64bits(p.Y))
			add(math.Float64bits(p.Z))
		}
		if add(uint64(t.code())); t.solid != nil {
			if numbers[t.solid] == 0 {
				numbers[t.solid] = uint64(len(numbers) + 1)
			}
			add(numbers[t.solid]<<32 | uint64(uint32(t.solid.base)))
		}
	}
	return sum
}
