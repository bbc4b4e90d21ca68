package bake

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An Input is a level's geometry, in mesh axes.
type Input struct {
	Triangles [][3]geom.Vec
	Areas     []graph.AreaID // by triangle; nil if all have the first
	Names     []string       // of the areas
	// Seeds are points that are known to be on wanted ground. A shell round one is not a solid, and an
	// island under one is not too small.
	Seeds []geom.Vec
	// Previous is the [TilesAttachment] of an earlier bake, or nil. Its tiles are used where their input is the same.
	Previous []byte
	// Progress, if set, is told of each tile, by one goroutine at a time.
	Progress func(stage string, done, total int)
}

// A Result is a baked navmesh, from which islands can still be dropped.
type Result struct {
	// Tiles is the number that may have ground, and Reused the number that were not baked again.
	Tiles, Reused int

	grid      *grid
	triangles []Triangle
	names     []string
	tiles     []tile
	islands   []island
	islandOf  []int32 // by part
}

// maxVertices bounds the result's memory: corners of polygons and of detail triangles.
const maxVertices = 60_000_000

// ErrNoGround means that the agent can stand nowhere.
var ErrNoGround = errors.New("no ground")

// Bake bakes a level on all cores. The result is the same on any number of them, and for the triangles
// in any order. It does not change or keep the input.
func Bake(in *Input, s Settings) (*Result, error) {
	if err := cmp.Or(s.Check(), in.check()); err != nil {
		return nil, err
	}
	progress := in.Progress
	if progress == nil {
		progress = func(string, int, int) {}
	}
	progress("finding solids", 0, 0)
	r := &Result{grid: s.grid()}
	r.takeTriangles(in)
	var err error
	if r.tiles, err = r.grid.planTiles(r.triangles); err != nil {
		return nil, err
	}
	if r.Tiles = len(r.tiles); r.Tiles == 0 {
		return nil, fmt.Errorf("%w: no triangle is flatter than %g degrees and within the bounds; check --up, --slope, --min and --max", ErrNoGround, s.Slope)
	}
	r.grid.findSolids(r.triangles, in.Seeds, true)
	if err := r.bakeTiles(r.grid.readTiles(in.Previous), progress); err != nil {
		return nil, err
	}
	if r.findIslands(); len(r.islands) == 0 {
		return nil, fmt.Errorf("%w: an agent of radius %g and height %g fits nowhere; check --units and --up, or use a smaller --agent-radius or --voxel",
			ErrNoGround, s.Radius, s.Height)
	}
	r.dropSmallIslands(in.Seeds)
	return r, nil
}

func (in *Input) check() error {
	if len(in.Names) > math.MaxUint8 {
		return fmt.Errorf("there are %d areas and the limit is %d", len(in.Names), math.MaxUint8)
	}
	if in.Areas != nil && len(in.Areas) != len(in.Triangles) {
		return fmt.Errorf("there are %d triangles but areas for %d; give one for each, or none", len(in.Triangles), len(in.Areas))
	}
	for i := range in.Triangles {
		if in.Areas != nil && int(in.Areas[i]) >= max(1, len(in.Names)) {
			return fmt.Errorf("triangle %d has area %d, and only %d have names", i+1, in.Areas[i], len(in.Names))
		}
		if slices.ContainsFunc(in.Triangles[i][:], outOfRange) {
			return fmt.Errorf("triangle %d has a coordinate that is not a number or is beyond 1e9; export the geometry again", i+1)
		}
	}
	if slices.ContainsFunc(in.Seeds, outOfRange) {
		return errors.New("a seed has a coordinate that is not a number or is beyond 1e9")
	}
	return nil
}

func outOfRange(p geom.Vec) bool { return !(max(math.Abs(p.X), math.Abs(p.Y), math.Abs(p.Z)) <= 1e9) }

// takeTriangles sorts the triangles, and numbers the areas from the commonest on. So the order of
// faces decides nothing, and where two materials lie at one height the rarer is the ground.
func (r *Result) takeTriangles(in *Input) {
	names := in.Names
	if len(names) == 0 {
		names = []string{"default"}
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	areas := make([]graph.AreaID, len(in.Triangles))
	var renumbered [math.MaxUint8]graph.AreaID
	for id, name := range names {
		renumbered[id] = graph.AreaID(slices.Index(sorted, name))
	}
	for i := range areas {
		if areas[i] = renumbered[0]; in.Areas != nil {
			areas[i] = renumbered[in.Areas[i]]
		}
	}
	r.triangles = sortedTriangles(in.Triangles, areas)

	covered := make([]float64, len(sorted))
	for i := range r.triangles {
		covered[r.triangles[i].Area] += math.Abs(geom.AreaXZ(r.triangles[i].Corners[:]))
	}
	r.names = slices.Clone(sorted)
	slices.SortStableFunc(r.names, func(a, b string) int {
		return cmp.Compare(covered[slices.Index(sorted, b)], covered[slices.Index(sorted, a)])
	})
	for id, name := range sorted {
		renumbered[id] = graph.AreaID(slices.Index(r.names, name))
	}
	for i := range r.triangles {
		r.triangles[i].Area = renumbered[r.triangles[i].Area]
	}
}

// bakeTiles holds voxels for one tile on each core. It stops at the first failure.
func (r *Result) bakeTiles(previous map[Tile]storedTile, progress func(string, int, int)) error {
	bakers := make([]*baker, runtime.GOMAXPROCS(0))
	var mu sync.Mutex
	var failure error
	done, vertices := 0, 0
	parallel.For(len(bakers), len(r.tiles), func(worker, i int) {
		mu.Lock()
		failed := failure != nil
		mu.Unlock()
		if failed {
			return
		}
		t, reused := &r.tiles[i], false
		var err error
		t.input = hashInput(t.triangles)
		if old, found := previous[t.Tile]; found && old.input == t.input {
			t.polygons, reused = r.grid.decodePolygons(old.polygons)
			reused = reused && !slices.ContainsFunc(t.polygons, func(p polygon) bool { return int(p.area) >= len(r.names) })
		}
		if !reused {
			if bakers[worker] == nil {
				bakers[worker] = newBaker(r.grid)
			}
			t.polygons, err = bakers[worker].bake(t.Tile, t.triangles)
		}
		t.triangles = nil

		mu.Lock()
		defer mu.Unlock()
		for _, p := range t.polygons {
			vertices += len(p.corners) + len(p.detail)
		}
		if vertices > maxVertices {
			err = fmt.Errorf("its ground needs more than %d triangles; use a larger --voxel, %s", maxVertices/3, lessToBake)
		}
		if failure = cmp.Or(failure, err); reused {
			r.Reused++
		}
		done++
		progress("baking tiles", done, len(r.tiles))
	})
	return failure
}

// Mesh returns the ground that has not been dropped, without the geometry.
func (r *Result) Mesh() *graph.Mesh {
	g := r.grid
	m := &graph.Mesh{Areas: r.names, Metre: g.Metre, Climb: g.step(), AgentRadius: g.Radius, AgentHeight: g.Height}
	for i := range r.tiles {
		t := &r.tiles[i]
		for _, p := range t.polygons {
			if !r.isDropped(t, p.part) {
				m.Polygons = g.appendPolygon(m.Polygons, t.Tile, p)
			}
		}
	}
	return m
}

// Geometry returns the triangles in the order that [Result.Attach] expects a level to have them in.
func (r *Result) Geometry() [][3]geom.Vec {
	all := make([][3]geom.Vec, len(r.triangles))
	for i := range all {
		all[i] = r.triangles[i].Corners
	}
	return all
}

// place returns where a tile's vertex is in the level. Tiles that share it give the same bits.
func (g *grid) place(t Tile, v vertex) geom.Vec {
	along := func(tile, v int32) float64 {
		at := float64(float64(int64(tile)*int64(g.side)*subvoxel+int64(v)) / subvoxel * g.Voxel)
		return math.Round(at*1e6) / 1e6 // 120 voxels of 0.3 are 36, to the bit
	}
	return geom.Vec{X: along(t.X, v.x), Y: float64(v.y) * g.Metre / 1000, Z: along(t.Z, v.z)}
}

func (g *grid) appendPolygon(dst []graph.Polygon, t Tile, p polygon) []graph.Polygon {
	whole := graph.Polygon{Area: graph.AreaID(p.area), Corners: make([]geom.Vec, len(p.corners))}
	for i, v := range p.corners {
		whole.Corners[i] = g.place(t, v)
	}
	for c := range slices.Chunk(p.detail, 3) {
		whole.Detail = append(whole.Detail, [3]geom.Vec{g.place(t, c[0]), g.place(t, c[1]), g.place(t, c[2])})
	}
	return g.appendDivided(dst, whole)
}

// maxDetail is the most triangles that a polygon keeps if it can be divided. A level looks through
// them all for each height.
const maxDetail = 12

// appendDivided halves a polygon with much detail, along lines that it would be cut on anyway.
func (g *grid) appendDivided(dst []graph.Polygon, p graph.Polygon) []graph.Polygon {
	if len(p.Detail) <= maxDetail {
		return append(dst, p)
	}
	box := geom.BoxOf(p.Corners...)
	axes := []geom.PlanAxis{geom.AlongX, geom.AlongZ}
	if size := box.Max.Sub(box.Min); size.Z > size.X {
		slices.Reverse(axes)
	}
	for _, axis := range axes {
		line := float64(math.Round(axis.Of(box.Centre())/g.Spacing) * g.Spacing)
		low, high := geom.SplitAt(p.Corners, axis, line, build.CutTolerance(g.Metre, g.Spacing))
		if low == nil || high == nil {
			continue
		}
		surface := geom.Surface{Detail: p.Detail}
		for _, corners := range [][]geom.Vec{low, high} {
			half := graph.Polygon{Area: p.Area, Corners: corners}
			for i, c := range corners {
				if !slices.Contains(p.Corners, c) {
					corners[i].Y = surface.Height(c.X, c.Z)
				}
			}
			for _, t := range p.Detail {
				if geom.OverlapXZ(corners, t[:], 0) {
					half.Detail = append(half.Detail, t)
				}
			}
			dst = g.appendDivided(dst, half)
		}
		return dst
	}
	return append(dst, p)
}
