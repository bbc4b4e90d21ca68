package bake_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/bodyfit"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func yard() faces {
	return slices.Concat(floor(0, 30, 0, 30, 0), box(6, 15, 6, 15, 0, 3), quad(at(15, 3, 6), at(15, 3, 12), at(24, 0, 12), at(24, 0, 6)))
}

func TestDirtyGeometry(t *testing.T) {
	want := bakeLevel(t, scene(yard()), usual())
	same := func(p geom.Vec) geom.Vec { return p }
	far := func(p geom.Vec) geom.Vec { return p.Add(at(-36*250_000, 80_000, 36*100_000)) }
	tiny := moved(terrain(60, 0.05, func(_, _ float64) float64 { return 0 }), func(p geom.Vec) geom.Vec { return p.Add(at(0, 0, 27)) })
	for name, c := range map[string]struct {
		all  faces
		move func(geom.Vec) geom.Vec
	}{
		"reversed":       {reversed(yard()), same},
		"overlaps":       {slices.Concat(yard(), yard(), floor(3, 20, 1, 25, 0.002)), same},
		"no area":        {append(yard(), [3]geom.Vec{at(2, 1, 2), at(2, 1, 2), at(2, 1, 2)}, [3]geom.Vec{at(0, 1, 20), at(9, 1, 20), at(29, 1, 20)}), same},
		"slivers":        {append(yard(), [3]geom.Vec{at(0, 0, 20), at(29, 0, 21), at(15, 0, 20.517242)}, [3]geom.Vec{at(1, 9, 1), at(29, 9, 29), at(1, 9, 1.0001)}), same},
		"tiny triangles": {slices.Concat(yard()[2:], floor(0, 30, 0, 27, 0), floor(3, 30, 27, 30, 0), tiny), same},
		"a huge wall":    {append(yard(), [3]geom.Vec{at(-1e8, -1e8, 31), at(1e8, -1e8, 31), at(0, 1e8, 31)}), same},
		"far away":       {yard(), far},
	} {
		t.Run(name, func(t *testing.T) {
			l := bakeLevel(t, scene(moved(c.all, c.move)), usual())
			wantJoined(t, l, true, c.move(at(2, 0, 28)), c.move(at(10, 3, 10)))
			if l.NumComponents() != want.NumComponents() || math.Abs(l.GroundArea()-want.GroundArea()) > 4 {
				t.Errorf("%d components of area %.1f, want %d of %.1f", l.NumComponents(), l.GroundArea(), want.NumComponents(), want.GroundArea())
			}
		})
	}
	t.Run("a file in centimetres with z up", func(t *testing.T) {
		var obj strings.Builder
		for _, face := range reversed(yard()) {
			for _, p := range face {
				fmt.Fprintln(&obj, "v", 100*p.X, 100*p.Z, 100*p.Y)
			}
			obj.WriteString("f -3 -2 -1\n")
		}
		path, o := testenv.File(t, "yard.obj", obj.String()), agent(50, 30)
		o.AgentClimb, o.Up, o.Units = new(40.0), "z", "cm"
		l := testenv.Must(importer.Bake(path, o))(t).Level
		wantJoined(t, l, true, at(200, 0, 2800), at(1000, 300, 1000))
		if l.Up() != graph.UpZ || math.Abs(l.GroundArea()/1e4-want.GroundArea()) > 0.01 {
			t.Errorf("%v is up and the area is %g, want %g", l.Up(), l.GroundArea()/1e4, want.GroundArea())
		}
		var warnings string
		o.Up, o.Warn = "", func(w string) { warnings += w }
		if _, err := importer.Bake(path, o); !strings.Contains(warnings, "--up z") {
			t.Errorf("with the wrong axis: warnings %q, error %v", warnings, err)
		}
	})
	t.Run("a huge floor within bounds", func(t *testing.T) {
		o := usual()
		o.Min, o.Max = &[3]float64{0, -1, 0}, &[3]float64{30, 9, 30}
		l := bakeLevel(t, scene(yard()[2:], floor(-1e8, 1e8, -1e8, 1e8, 0)), o)
		if math.Abs(l.GroundArea()-want.GroundArea()) > 1 {
			t.Errorf("the area is %.1f, want %.1f", l.GroundArea(), want.GroundArea())
		}
	})
}

func TestRefusals(t *testing.T) {
	var specks faces
	for i := range 600 {
		specks = append(specks, [3]geom.Vec{at(0, 0, float64(i)*40), at(0, 0, float64(i)*40+0.001), at(40_000, 0, float64(i)*40)})
	}
	for name, c := range map[string]struct {
		all    faces
		change func(*importer.BakeOptions)
		says   string
	}{
		"a tiny voxel":      {yard(), func(o *importer.BakeOptions) { o.Voxel = new(0.0001) }, "--voxel is 0.0001; use 0.02 to 4"},
		"a wide margin":     {yard(), func(o *importer.BakeOptions) { *o = agent(10, 0.02) }, "use --voxel 0.101 or more"},
		"no number":         {yard(), func(o *importer.BakeOptions) { o.Slope = new(math.NaN()) }, "--slope"},
		"a climb too high":  {yard(), func(o *importer.BakeOptions) { o.AgentClimb = new(2.0) }, "less than --agent-height"},
		"a seed in the air": {yard(), func(o *importer.BakeOptions) { o.Seeds = [][3]float64{{3, 50, 3}} }, "off the ground"},
		"too many voxels":   {floor(0, 7000, 0, 7000, 0), func(o *importer.BakeOptions) { o.Voxel = new(0.02) }, "use --voxel"},
		"too many cells":    {floor(0, 1e6, 0, 1e6, 0), nil, "use --spacing"},
		"too many tiles":    {specks, nil, "too many tiles"},
		"too far out":       {floor(9e8, 9e8+9, 0, 9, 0), nil, "from the origin"},
		"too high":          {floor(0, 9, 0, 9, 5e6), nil, "1,000 km"},
		"a bad coordinate":  {floor(0, math.NaN(), 0, 9, 0), nil, "triangle 1"},
		"only walls":        {hood(0, 9, 0, 9, 0, 9)[2:], nil, "check --up"},
		"no room":           {floor(0, 0.5, 0, 9, 0), nil, "fits nowhere"},
	} {
		t.Run(name, func(t *testing.T) {
			o := usual()
			if c.change != nil {
				c.change(&o)
			}
			_, err := importer.BakeScene(scene(c.all), o)
			testenv.ErrorHas(t, err, c.says)
		})
	}
}

func TestIslandsAndSeeds(t *testing.T) {
	low, high, away, table, across := at(3, 0, 3), at(10, 3, 10), at(55, 0, 5), at(21.3, 9, 21.3), at(36, 9, 0)
	s := scene(floor(0, 30, 0, 30, 0), box(6, 15, 6, 15, 0, 3), floor(50, 60, 0, 10, 0), floor(20, 22.6, 20, 22.6, 9),
		floor(34.2, 37.8, -1.8, 1.8, 9)) // large enough, though none of its four parts is
	o := usual()
	l := bakeLevel(t, s, o)
	wantGround(t, l, true, low, high, away, across)
	wantGround(t, l, false, table)

	wantGround(t, bakeLevel(t, scene(floor(0, 2, 0, 2, 0)), o), true, at(1, 0, 1))

	o.Seeds = [][3]float64{{10, 3, 10}, {21.3, 9, 21.3}}
	l = bakeLevel(t, s, o)
	wantGround(t, l, true, high, table)
	wantGround(t, l, false, low, away, across)

	o.Seeds, o.Links = o.Seeds[:1], &importer.LinkOptions{}
	o.AddLinks = testenv.File(t, "links.csv", "sx,sy,sz,ex,ey,ez\n55,0,5,3,0,3\n3,0,3,36,9,0\n")
	l = bakeLevel(t, s, o)
	wantGround(t, l, true, high, low, across)
	wantGround(t, l, false, away)
	testenv.Equal(t, l.NumComponents(), 1)
}

func TestBakingAgain(t *testing.T) {
	ground, o := slices.Concat(floor(1, 107, 1, 71, 0), box(5, 9, 5, 9, 0, 3)), usual()
	o.Links = &importer.LinkOptions{}
	o.Previous = bakeLevel(t, scene(ground), o).Attachment(bake.TilesAttachment)
	for name, c := range map[string]struct {
		added  faces
		radius float64
		redone int
	}{
		"no change":      {nil, 0.5, 0},
		"within a tile":  {box(50, 54, 50, 54, 0, 3), 0.5, 1},
		"near a border":  {box(50, 54, 36.3, 40, 0, 3), 0.5, 2},
		"another radius": {nil, 0.4, 6},
	} {
		t.Run(name, func(t *testing.T) {
			o := o
			o.AgentRadius = &c.radius
			again := testenv.Must(importer.BakeScene(scene(ground, c.added), o))(t)
			testenv.Equal(t, again.Tiles-again.Reused, c.redone)
			o.Previous = nil
			testenv.Equal(t, again.Level.Hash(), bakeLevel(t, scene(ground, c.added), o).Hash())
		})
	}
	t.Run("a solid opened in another tile", func(t *testing.T) {
		o, closed := usual(), slices.Concat(floor(1, 107, 1, 35, 0), box(5, 100, 5, 30, 0, 4))
		o.Previous = bakeLevel(t, scene(closed), o).Attachment(bake.TilesAttachment)
		wantGround(t, bakeLevel(t, scene(slices.Delete(closed, 4, 6)), o), true, at(90, 0, 20))
	})
}

func TestImportKeepsALevelBaked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "yard.kehai")
	testenv.Check(t, bakeLevel(t, scene(yard()), usual()).Save(path))
	o := usual()
	o.Links = &importer.LinkOptions{}
	testenv.Equal(t, testenv.Must(importer.Import(path, o.Options))(t).Hash(), bakeLevel(t, scene(yard()), o).Hash())

	o.Geometry = testenv.File(t, "other.obj", "v 0 0 0\nv 9 0 0\nv 0 0 9\nf 1 2 3\n")
	if _, err := bake.Open(testenv.Must(importer.Import(path, o.Options))(t)); !errors.Is(err, bake.ErrNotBaked) {
		t.Errorf("with other geometry: %v", err)
	}
}

// groundOf bakes every tile of a level again.
func groundOf(t *testing.T, l *graph.Level, extra faces) *graph.Level {
	source := testenv.Must(bake.Open(l))(t)
	mesh := &graph.Mesh{Areas: l.Areas(), Climb: l.Climb()}
	for _, tile := range source.TilesTouching(l.Bounds().Grown(20, 0)) {
		mesh.Polygons = append(mesh.Polygons, testenv.Must(source.Bake(tile, source.Prepare(extra, nil)))(t)...)
	}
	return testenv.Must(graph.Build(mesh, graph.Options{}))(t)
}

func TestSourceBakesTheSameTiles(t *testing.T) {
	o := usual()
	o.Seeds = [][3]float64{{0, 0, 0}}
	l := testenv.Must(graph.Decode(bakeLevel(t, clutter(3), o).Encode()))(t)
	again := groundOf(t, l, nil)
	testenv.Equal(t, again.NumNodes(), l.NumNodes())
	testenv.Equal(t, again.GroundArea(), l.GroundArea())

	house := reversed(box(18, 27, 18, 27, 0, 4))
	testenv.Equal(t, groundOf(t, bakeLevel(t, scene(yard()), usual()), house).GroundArea(), bakeLevel(t, scene(yard(), house), usual()).GroundArea())
}

// On random scenes, the level must join exactly what the voxels did, and the body must fit on all of it.
func TestClutter(t *testing.T) {
	seeds := uint64(40)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		in, s := clutter(seed), bake.Defaults(1)
		s.Radius, s.Climb, s.MinIsland = []float64{0.6, 0, 0.3, 1, 0.2}[seed%5], []float64{0.4, 0.9, 0.1}[seed%3], 0
		result := testenv.Must(bake.Bake(&bake.Input{Triangles: in.Triangles, Areas: in.Areas, Names: in.Names}, s))(t)
		mesh, area := result.Mesh(), 0.0
		mesh.Geometry = in.Triangles
		for _, p := range mesh.Polygons {
			if area += geom.AreaXZ(p.Corners); !geom.IsConvex(p.Corners, 1e-5) {
				t.Fatalf("seed %d: %v is not convex", seed, p.Corners)
			}
		}
		l := testenv.Must(graph.Build(mesh, graph.Options{}))(t)
		if islands := result.KeepIslands(func(geom.Vec) bool { return false }); l.NumComponents() != islands || math.Abs(l.GroundArea()-area) > 0.05 {
			t.Errorf("seed %d: %d islands of area %.2f became %d components of %.2f", seed, islands, area, l.NumComponents(), l.GroundArea())
		}
		// Its climb is more than it was baked for, by what the hills and steps round it may rise.
		body := bodyfit.Body{Radius: s.Radius, Height: s.Height - s.Radius, Climb: s.Climb + s.Radius, Voxel: s.Voxel}
		body.Climb = max(body.Climb, 0.5)
		for c := range l.Cells() {
			for p := range bodyfit.Crossings(l, c, 1) {
				if cut, supported := body.Try(l, p); cut > s.Voxel || !supported {
					t.Errorf("seed %d: at %.2f the body is cut by %.2f; supported: %v", seed, p, cut, supported)
				}
			}
		}
	}
}

func TestCorpus(t *testing.T) {
	// The areas are those of Recast's meshes, by the corpus's notes, or 0 where it has none.
	for name, area := range map[string]float64{
		"levels/nav_test.obj": 4008, "levels/dungeon.obj": 1579, "levels/undulating.obj": 8806, "gltf/dungeon.gltf": 1579,
		"levels/bridge.obj": 0, "levels/house.obj": 0, "levels/stair3.obj": 0, "gltf/level.glb": 0, "gltf/bridges.glb": 0, "gltf/tower-small.glb": 0,
	} {
		t.Run(name, func(t *testing.T) {
			var o importer.BakeOptions
			if strings.Contains(name, "tower") { // a model 3 m wide
				o.AgentRadius = new(0.3)
			}
			l := testenv.Must(importer.Bake(testenv.Corpus(t, name), o))(t).Level
			if ratio := l.GroundArea() / area; area > 0 && (ratio < 0.95 || ratio > 1.2) {
				t.Errorf("the area is %.3f of Recast's", ratio)
			}
		})
	}
}

// Whatever a level file's attachments hold, baking from them fails cleanly or gives a level.
func FuzzAttachments(f *testing.F) {
	s := scene(floor(1, 9, 1, 9, 0), box(3, 5, 3, 5, 0, 3))
	l := bakeLevel(f, s, usual())
	f.Add(l.Attachment("bake.input"), l.Attachment(bake.TilesAttachment))
	f.Fuzz(func(_ *testing.T, input, tiles []byte) {
		if source, err := bake.Open(l.WithAttachment("bake.input", input).WithAttachment(bake.TilesAttachment, tiles)); err == nil {
			_, _ = source.Bake(bake.Tile{}, nil)
		}
		o := usual()
		o.Previous = tiles
		_, _ = importer.BakeScene(s, o)
	})
}

func BenchmarkBake(b *testing.B) {
	for _, name := range []string{"dungeon.obj", "undulating.obj", "aurora.obj.gz"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := testenv.Must(formats.ReadScene(testenv.Corpus(b, "levels/"+name), formats.Options{}))(b)
				bakeLevel(b, s, importer.BakeOptions{}).Encode()
			}
		})
	}
}
