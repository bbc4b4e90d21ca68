package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// What Detour's structs can hold.
const (
	maxCorners  = 6
	maxAreas    = 64
	maxPolygons = 1<<15 - 1 // in a tile
	maxVertices = 1<<16 - 2 // in a tile
	maxRefBits  = 22        // for a tile's number and a polygon's, in a 32-bit reference
)

// defaultTile is the least side, in metres, that is chosen for a tile unless that would be too full.
const defaultTile = 64

var (
	errTilesTooLarge = errors.New("a tile has more polygons than Detour allows; give a smaller --tile-size, or leave it out")
	errTilesTooMany  = errors.New("there are more tiles and polygons than Detour's 32-bit references can number; " +
		"try another --tile-size, or split the level")
)

// A tileSet is a mesh being cut for Detour.
type tileSet struct {
	*mesh
	origin geom.Vec
	size   float64
	pieces []piece
	tiles  map[graph.Tile]*tile
	areas  []int // Detour's number, by AreaID

	tooLong, stitches int
}

// A piece is one of Detour's polygons.
type piece struct {
	face
	tile  graph.Tile
	index int // in its tile; -1 if it is left out
	// beyond has, for each side, the piece that Detour joins it to, or -1.
	beyond [maxCorners]int32
}

type tile struct {
	pieces      []int32
	connections []connection // that start in it
	landings    int
}

// A connection is one of Detour's off-mesh connections.
type connection struct {
	from, to        geom.Vec
	end             graph.Tile
	twoWay          bool
	flags, area, id int
}

func (m *mesh) detour(o Options) ([]byte, Summary, error) {
	areas, err := detourAreas(m.level.Areas())
	if err != nil {
		return nil, Summary{}, err
	}
	for _, size := range m.tileSizes(o.TileSize) {
		var s *tileSet
		var file []byte
		if s, err = m.cutTiles(size, areas); err == nil {
			file, err = s.encode()
		}
		if err == nil {
			return file, s.report(o.Warn), nil
		}
	}
	return nil, Summary{}, err
}

// tileSizes returns the sizes to try, the best first. Detour connects a tile only to the eight
// round it, so the best are as wide as the longest link.
func (m *mesh) tileSizes(given float64) (sizes []float64) {
	if given > 0 {
		return []float64{float64(float32(given))}
	}
	first := m.metres(defaultTile)
	for _, k := range m.links {
		for max(math.Abs(k.From.X-k.To.X), math.Abs(k.From.Z-k.To.Z)) > 0.99*first {
			first *= 2
		}
	}
	sizes = []float64{first, 2 * first, 4 * first}
	for size := first / 2; size >= m.metres(8); size /= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

// detourAreas keeps the numbers of areas that are named by one, and gives the others the lowest that are free.
func detourAreas(names []string) ([]int, error) {
	if len(names) > maxAreas {
		return nil, fmt.Errorf("the level has %d areas and Detour allows %d; merge some with --area-names when you make the level", len(names), maxAreas)
	}
	numbers := slices.Repeat([]int{-1}, len(names))
	for area, name := range names {
		if n, err := strconv.Atoi(name); err == nil && n >= 0 && n < maxAreas && strconv.Itoa(n) == name {
			numbers[area] = n
		}
	}
	for area := range numbers {
		for n := 0; numbers[area] < 0; n++ {
			if !slices.Contains(numbers, n) {
				numbers[area] = n
			}
		}
	}
	return numbers, nil
}

// line returns where a tile starts along an axis.
func (s *tileSet) line(axis geom.PlanAxis, i int32) float64 {
	return axis.Of(s.origin) + float64(float64(i)*s.size)
}

func (s *tileSet) column(axis geom.PlanAxis, p geom.Vec) int32 {
	return int32(math.Floor((axis.Of(p) - axis.Of(s.origin)) / s.size))
}

func (m *mesh) cutTiles(size float64, areas []int) (*tileSet, error) {
	level := m.level.Bounds()
	b := geom.BoxOf(m.turn(level.Min), m.turn(level.Max))
	s := &tileSet{mesh: m, size: size, areas: areas, tiles: map[graph.Tile]*tile{}}
	s.origin = geom.Vec{X: float64(float32(math.Floor(b.Min.X))), Y: b.Min.Y, Z: float64(float32(math.Floor(b.Min.Z)))}
	if m.level.GroundArea()/(size*size) > 1<<(maxRefBits-2) {
		return nil, errTilesTooMany
	}
	var parts []face
	for _, f := range m.faces {
		s.eachStrip(s.snapped(f), geom.AlongX, func(strip face, x int32) {
			s.eachStrip(strip, geom.AlongZ, func(square face, z int32) {
				parts = appendSplit(parts[:0], square, maxCorners)
				for _, part := range parts {
					s.pieces = append(s.pieces, piece{face: part, tile: graph.Tile{X: x, Z: z}})
				}
			})
		})
	}
	s.join()
	s.connectLinks()
	return s, nil
}

// snapped moves corners that are next to a tile's border onto it, so that both sides of an edge along it are there.
func (s *tileSet) snapped(f face) face {
	f.corners = slices.Clone(f.corners)
	for i := range f.corners {
		p := &f.corners[i].at
		for _, axis := range [2]geom.PlanAxis{geom.AlongX, geom.AlongZ} {
			column := s.column(axis, *p)
			for _, at := range [2]float64{s.line(axis, column), s.line(axis, column+1)} {
				if math.Abs(axis.Of(*p)-at) <= s.metres(0.011) {
					*p = onLine(*p, axis, at)
				}
			}
		}
	}
	return f
}

func (s *tileSet) eachStrip(f face, axis geom.PlanAxis, visit func(face, int32)) {
	for i := s.column(axis, geom.BoxOf(f.outline()...).Min); len(f.corners) >= 3; i++ {
		var low face
		if low, f = f.cut(axis, s.line(axis, i+1)); len(low.corners) >= 3 {
			visit(low, i)
		}
	}
}

// encode writes the set as RecastDemo does.
func (s *tileSet) encode() ([]byte, error) {
	most := 1
	for _, t := range s.tiles {
		most = max(most, len(t.pieces)+len(t.connections))
	}
	tileBits, polygonBits := max(1, bits.Len(uint(len(s.tiles)-1))), max(1, bits.Len(uint(most-1)))
	if most > maxPolygons {
		return nil, errTilesTooLarge
	} else if tileBits+polygonBits > maxRefBits {
		return nil, errTilesTooMany
	}
	file := record("TESM")
	file.u32(1, len(s.tiles))
	file.point(s.origin)
	file.f32(s.size, s.size)
	file.u32(1<<tileBits, 1<<polygonBits)
	for i, at := range slices.SortedFunc(maps.Keys(s.tiles), graph.Tile.Compare) {
		data, err := s.encodeTile(at)
		if err != nil {
			return nil, err
		}
		const salt = 1
		file.u32((salt<<tileBits|i)<<polygonBits, len(data))
		file = append(file, data...)
	}
	return file, nil
}

func (s *tileSet) report(warn func(string)) Summary {
	sum := Summary{Format: Detour, Links: len(s.links) - s.tooLong, Tiles: len(s.tiles), TileSize: s.size, Areas: map[string]int{}, Stitches: s.stitches}
	for _, t := range s.tiles {
		sum.Polygons += len(t.pieces)
	}
	for area, name := range s.level.Areas() {
		sum.Areas[name] = s.areas[area]
	}
	if s.tooLong > 0 {
		warn(fmt.Sprintf("left out %d of the links: Detour connects only tiles that touch, and these are %g wide", s.tooLong, s.size))
	}
	b := s.level.Bounds()
	if far := max(-b.Min.X, -b.Min.Z, b.Max.X, b.Max.Z); far > s.metres(1<<16) {
		warn(fmt.Sprintf("the level reaches %.0f from the origin, where Detour's 32-bit coordinates are %.2g apart", far, far/(1<<23)))
	}
	return sum
}

// climb is never 0, since Detour looks that far up and down for the ends of a connection.
func (s *tileSet) climb() float64 { return cmp.Or(s.level.Climb(), s.metres(0.01)) }
