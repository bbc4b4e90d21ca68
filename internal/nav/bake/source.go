package bake

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ErrNotBaked means that a level was imported from a navmesh, so its ground cannot be baked again.
var ErrNotBaked = errors.New("the level was imported and not baked; make it with `kehai bake`")

// SettingsOf returns the settings that a level was baked with.
func SettingsOf(l *graph.Level) (Settings, error) {
	s, _, err := readSettings(l)
	return s, err
}

var errDamaged = errors.New("what the level says of how it was baked is damaged; bake it again")

func readSettings(l *graph.Level) (s Settings, rest *reader, err error) {
	data := l.Attachment(inputAttachment)
	if len(data) == 0 {
		return s, nil, ErrNotBaked
	}
	if data[0] != inputVersion {
		return s, nil, fmt.Errorf("the level was baked in version %d and this Kehai reads version %d; bake it again, or upgrade", data[0], inputVersion)
	}
	rest = &reader{data: data[1:]}
	for _, v := range s.fields() {
		*v = math.Float64frombits(rest.fixed())
	}
	if rest.failed || s.Check() != nil {
		return Settings{}, nil, errDamaged
	}
	return s, rest, nil
}

// A Source bakes the tiles of a baked level again, with geometry added. It is safe for concurrent use.
type Source struct {
	Settings

	grid   *grid
	level  *graph.Level
	codes  []int32 // by triangle of the level's geometry
	solids []*solid
	tiles  map[Tile]storedTile
	bakers sync.Pool
}

// Open returns the source of a level's base. It takes a pass over the geometry, so keep the result.
func Open(l *graph.Level) (*Source, error) {
	l = l.Base()
	settings, r, err := readSettings(l)
	if err != nil {
		return nil, err
	}
	count := r.count()
	if count != len(l.Geometry()) {
		return nil, errDamaged
	}
	s := &Source{Settings: settings, grid: settings.grid(), level: l, codes: make([]int32, count), solids: make([]*solid, count)}
	solids := []*solid{nil}
	for i := range count {
		if s.codes[i] = r.int(0, 2*ceilingCode-1); int(s.codes[i]%ceilingCode) >= len(l.Areas()) {
			return nil, errDamaged
		}
		number := int(r.int(0, int32(len(solids))))
		if number == len(solids) {
			solids = append(solids, &solid{r.int(nothing, maxMillimetres)})
		}
		s.solids[i] = solids[number]
	}
	if r.failed || len(r.data) > 0 {
		return nil, errDamaged
	}
	s.tiles = s.grid.readTiles(l.Attachment(TilesAttachment))
	return s, nil
}

// Bake returns the ground of one tile, on all its storeys, for the level's geometry and some more.
// The extra triangles may be in any order, and need not touch the tile. Islands that the level dropped
// stay away unless they change, and so do small new ones that lie within the tile.
func (s *Source) Bake(t Tile, extra []Triangle) ([]graph.Polygon, error) {
	g := s.grid
	if limit := maxVoxels / g.side; min(t.X, t.Z) < -limit || max(t.X, t.Z) > limit {
		return nil, fmt.Errorf("the geometry is too far from the origin for voxels of %g", g.Voxel)
	}
	reach, geometry := g.bounds(t, g.margin+1), s.level.Geometry()
	ids := s.level.AppendTrianglesIn(nil, reach)
	own, triangles := make([]Triangle, len(ids)), make([]*Triangle, len(ids))
	for i, id := range ids {
		own[i] = Triangle{geometry[id], graph.AreaID(s.codes[id]), s.solids[id], s.codes[id] >= ceilingCode}
		triangles[i] = &own[i]
	}
	for i := range extra {
		if reach.Overlaps(geom.BoxOf(extra[i].Corners[:]...)) {
			triangles = append(triangles, &extra[i])
		}
	}
	b, _ := s.bakers.Get().(*baker)
	if b == nil {
		b = newBaker(g)
	}
	defer s.bakers.Put(b)
	polygons, err := b.bake(t, triangles)
	if err != nil {
		return nil, err
	}
	var ground []graph.Polygon
	for _, part := range s.wantedParts(t, polygons) {
		for _, p := range part {
			ground = g.appendPolygon(ground, t, p)
		}
	}
	return ground, nil
}

// wantedParts gives each part that the level has as it is the fate that it had there.
func (s *Source) wantedParts(t Tile, polygons []polygon) [][]polygon {
	g, stored := s.grid, s.tiles[t]
	var before [][]polygon
	if old, ok := g.decodePolygons(stored.polygons); ok && numParts(old) == len(stored.dropped) {
		before = byPart(old)
	}
	return slices.DeleteFunc(byPart(polygons), func(part []polygon) bool {
		for number, old := range before {
			if slices.EqualFunc(old, part, func(p, q polygon) bool { return slices.Equal(p.corners, q.corners) }) {
				return stored.dropped[number] != 0
			}
		}
		var whole island
		for _, p := range part {
			whole.add(g, t, p)
		}
		return whole.area < g.MinIsland && !slices.ContainsFunc([]int{east, north, west, south}, func(side int) bool { return g.portals(part, side) != nil })
	})
}

func byPart(polygons []polygon) [][]polygon {
	parts := make([][]polygon, numParts(polygons))
	for _, p := range polygons {
		parts[p.part] = append(parts[p.part], p)
	}
	return parts
}
