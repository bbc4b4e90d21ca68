package bake

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// Settings say what a level is baked for. Lengths are in the level's unit. Start from [Defaults].
type Settings struct {
	Metre   float64 // units in a metre
	Spacing float64 // of the level's cells

	Radius float64 // of the agent
	Height float64 // the headroom that it needs
	Climb  float64 // the highest step that it takes
	Slope  float64 // the steepest ground that it walks on, in degrees

	Voxel     float64  // the width of a column
	MinIsland float64  // the area below which ground that is joined to no other goes
	Bounds    geom.Box // there is no ground outside it, in mesh axes
}

// Defaults returns the default settings for a level that has so many units in a metre.
func Defaults(metre float64) Settings {
	return Settings{
		Metre: metre, Spacing: 4 * metre, Radius: 0.6 * metre, Height: 2 * metre, Climb: 0.9 * metre, Slope: 45,
		Voxel: 0.3 * metre, MinIsland: 4 * metre * metre, Bounds: geom.Box{}.Grown(math.Inf(1), math.Inf(1)),
	}
}

// maxRadiusVoxels bounds a tile's margin, and so its memory.
const maxRadiusVoxels = 100

// Check reports a setting that is out of range, by the name of its flag.
func (s Settings) Check() error {
	m := s.Metre
	if !(m >= 1e-3 && m <= 1e6) {
		return fmt.Errorf("a metre of %g units is out of range; use 0.001 to 1,000,000", m)
	}
	for _, v := range []struct {
		flag             string
		value, low, high float64
	}{
		{"--agent-radius", s.Radius, 0, 20 * m},
		{"--agent-height", s.Height, 0.1 * m, 50 * m},
		{"--agent-climb", s.Climb, 0, 50 * m},
		{"--voxel", s.Voxel, 0.02 * m, 4 * m},
		{"--spacing", s.Spacing, 0.01 * m, 1e9},
		{"--min-island", s.MinIsland, 0, 1e6 * m * m},
	} {
		if !(v.value >= v.low && v.value <= v.high) {
			return fmt.Errorf("%s is %g; use %g to %g (lengths are in the level's unit, which --units names)", v.flag, v.value, v.low, v.high)
		}
	}
	b := s.Bounds
	switch {
	case !(s.Slope >= 0 && s.Slope <= 80):
		return fmt.Errorf("--slope is %g; use 0 to 80 degrees", s.Slope)
	case s.Climb >= s.Height:
		return fmt.Errorf("--agent-climb is %g and must be less than --agent-height, which is %g; lower it, and use --links for high ledges", s.Climb, s.Height)
	case s.Radius > maxRadiusVoxels*s.Voxel:
		return fmt.Errorf("a radius of %g is more than %d voxels of %g, and each tile would need too much memory; use --voxel %.3g or more",
			s.Radius, maxRadiusVoxels, s.Voxel, 1.01*s.Radius/maxRadiusVoxels)
	case !(b.Min.X < b.Max.X && b.Min.Y < b.Max.Y && b.Min.Z < b.Max.Z):
		return fmt.Errorf("--min must be less than --max on every axis")
	}
	return nil
}

// A Tile is a square of voxels through all storeys. Tile (0, 0) starts at the origin.
type Tile struct{ X, Z int32 }

// Compare orders tiles by Z and then X.
func (t Tile) Compare(other Tile) int {
	return cmp.Or(cmp.Compare(t.Z, other.Z), cmp.Compare(t.X, other.X))
}

// TileSize returns the side of a tile.
func (s Settings) TileSize() float64 { return float64(s.grid().side) * s.Voxel }

// TileBounds returns a tile's square, with no bound in height.
func (s Settings) TileBounds(t Tile) geom.Box { return s.grid().bounds(t, 0) }

// CountTiles returns the length of [Settings.TilesTouching], without listing them.
func (s Settings) CountTiles(b geom.Box) float64 {
	low, high := s.grid().tileRange(b)
	return (float64(high.X) - float64(low.X) + 1) * (float64(high.Z) - float64(low.Z) + 1)
}

// TilesTouching returns, in order, the tiles whose ground geometry within b can change.
func (s Settings) TilesTouching(b geom.Box) []Tile {
	var tiles []Tile
	low, high := s.grid().tileRange(b)
	for z := low.Z; z <= high.Z; z++ {
		for x := low.X; x <= high.X; x++ {
			tiles = append(tiles, Tile{x, z})
		}
	}
	return tiles
}

// A grid is the settings in the baker's own units: voxels in plan, and millimetres in height.
type grid struct {
	Settings
	side, margin, width int32 // of a tile; width includes the margin on both sides
	radius              float64
	height, climb       int32
	tolerance           int32   // of the ground's height
	flattest            float64 // the least upward share of a walkable triangle's normal
}

// The limits of coordinates in the baker's units, within which sums and differences fit an int32.
const (
	maxVoxels      = 1 << 30
	maxMillimetres = 1_000_000_000
)

func (s Settings) grid() *grid {
	g := &grid{Settings: s, radius: math.Round(s.Radius/s.Voxel*1024) / 1024}
	if r := g.radius; r > 0 {
		// Along a row the radius is rounded up to whole voxels. Across the rows it is a little less, since
		// a slanted wall seldom fills the corners of the columns that it blocks.
		g.radius = max(math.Ceil(r)-0.499, math.Sqrt(max(0, float64(r*r)-0.51)))
	}
	g.height, g.climb = int32(math.Round(g.millimetres(s.Height))), int32(math.Round(g.millimetres(s.Climb)))
	g.tolerance = int32(geom.Clamp(math.Round(g.millimetres(s.Voxel)/3), 50, float64(g.height/8)))
	_, cos := detmath.Sincos(s.Slope)
	g.flattest = cos - 1e-6
	// Past the radius, one voxel settles ledges, one the heights of corners, and one is to spare.
	g.margin = int32(math.Ceil(g.radius)) + 3
	g.side = tileSide(max(128, 3*g.margin), s.Spacing/s.Voxel)
	g.width = g.side + 2*g.margin
	return g
}

// tileSide returns the side nearest to the wanted one that is a whole number of cells, so that the
// borders of tiles are lines that the level is cut along anyway.
func tileSide(wanted int32, cell float64) int32 {
	for off := range wanted / 3 {
		for _, side := range [2]int32{wanted - off, wanted + off} {
			if cells := float64(side) / cell; math.Abs(cells-math.Round(cells)) < 1e-9*cells {
				return side
			}
		}
	}
	return wanted
}

func (g *grid) millimetres(length float64) float64 { return float64(length * (1000 / g.Metre)) }

// step returns the highest step between edges of the result that must join. The two sides of a tile's
// border may each be off by the tolerance.
func (g *grid) step() float64 {
	return max(g.Climb, float64(2*g.tolerance+2)*g.Metre/1000)
}

// snap converts a point to the baker's units. Rounding it closes the cracks that an exporter's
// rounding opened, and puts what is meant to lie on a voxel's side exactly there.
func (g *grid) snap(p geom.Vec) geom.Vec {
	inVoxels := func(v float64) float64 { return float64(math.RoundToEven(v/g.Voxel*1024)/1024) + 0 }
	y := geom.Clamp(g.millimetres(p.Y), -maxMillimetres, maxMillimetres)
	return geom.Vec{X: inVoxels(p.X), Y: math.RoundToEven(y) + 0, Z: inVoxels(p.Z)}
}

// bounds returns a tile's square with so many voxels round it.
func (g *grid) bounds(t Tile, margin int32) geom.Box {
	at := func(tile, off int32) float64 { return float64(int64(tile)*int64(g.side)+int64(off)) * g.Voxel }
	return geom.Box{
		Min: geom.Vec{X: at(t.X, -margin), Y: math.Inf(-1), Z: at(t.Z, -margin)},
		Max: geom.Vec{X: at(t.X, g.side+margin), Y: math.Inf(1), Z: at(t.Z, g.side+margin)},
	}
}

// tileRange returns the first and the last tile that a box touches, margins included.
func (g *grid) tileRange(b geom.Box) (low, high Tile) {
	m := float64(g.margin)
	return Tile{g.tileAt(b.Min.X/g.Voxel - m), g.tileAt(b.Min.Z/g.Voxel - m)}, Tile{g.tileAt(b.Max.X/g.Voxel + m), g.tileAt(b.Max.Z/g.Voxel + m)}
}

func (g *grid) tileAt(voxels float64) int32 {
	return int32(math.Floor(geom.Clamp(voxels, -maxVoxels, maxVoxels) / float64(g.side)))
}

// isWalkable reports whether a triangle is flat enough to stand on, whichever way it is wound.
func (g *grid) isWalkable(normal geom.Vec) bool {
	return normal.Y != 0 && math.Abs(normal.Y) >= g.flattest*normal.Len()
}
