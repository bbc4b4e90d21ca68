package export

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func write(t *testing.T, l *graph.Level, format Format, o Options) (string, Summary) {
	t.Helper()
	data, summary, err := Encode(l, format, o)
	if err != nil {
		t.Fatal(err)
	}
	return testenv.File(t, "navmesh."+string(format), string(data)), summary
}

// reachable marks the cells that edges and links lead to from one.
func reachable(l *graph.Level, from graph.CellID) []bool {
	seen := make([]bool, l.NumCells())
	for stack := []graph.CellID{from}; len(stack) > 0; {
		c := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; c == graph.NoCell || seen[c] {
			continue
		}
		seen[c] = true
		for _, e := range l.Edges(c) {
			stack = append(stack, e.Across)
		}
		for _, arc := range l.ArcsFrom(c) {
			stack = append(stack, arc.To.Cell)
		}
	}
	return seen
}

// middleOf returns the middle of a random cell that is wide enough for that to be in no other.
func middleOf(l *graph.Level, rng *rand.Rand) graph.Spot {
	for {
		c := graph.CellID(rng.IntN(l.NumCells()))
		var sum graph.Vec
		for _, e := range l.Edges(c) {
			sum = sum.Add(e.A)
		}
		p, b := sum.Scale(1/float64(len(l.Edges(c)))), l.CellBounds(c)
		if graph.AreaOf(l.Edges(c)) > 0.1*l.Metre()*b.Min.DistXZ(b.Max) {
			return graph.Spot{Pos: p.XZ().At(l.Height(c, p.X, p.Z)), Cell: c}
		}
	}
}

func compareWithDetour(t *testing.T, program string, l *graph.Level, o Options, pairs int) {
	t.Helper()
	file, summary := write(t, l, Detour, o)
	rng := rand.New(rand.NewPCG(1, 2))
	var ask bytes.Buffer
	var ends [][2]graph.Spot
	var want []bool
	for range pairs / 10 {
		from := middleOf(l, rng)
		seen := reachable(l, from.Cell)
		for range 10 {
			to := middleOf(l, rng)
			fmt.Fprintln(&ask, from.Pos.X, from.Pos.Y, from.Pos.Z, to.Pos.X, to.Pos.Y, to.Pos.Z)
			ends, want = append(ends, [2]graph.Spot{from, to}), append(want, seen[to.Cell])
		}
	}
	run := exec.Command(program, file)
	run.Stdin = &ask
	answers, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, answers)
	}
	read, joined, slack := bytes.NewReader(answers), 0, 0.05*l.Metre()
	if bake.IsBaked(l) {
		slack *= 3 // its own heights are only within 0.1 m of the geometry
	}
	for i, pair := range ends {
		var reached bool
		var off, length float64
		if _, err := fmt.Fscan(read, &reached, &off, &length); err != nil {
			t.Fatal(err)
		}
		if reached != want[i] || off > slack || reached && length < pair[0].Pos.DistXZ(pair[1].Pos)-0.01*l.Metre() {
			t.Fatalf("from %v to %v: Detour says %v with length %g, and its ground is %g away; the level says %v", pair[0].Pos, pair[1].Pos, reached, length, off, want[i])
		}
		if reached {
			joined++
		}
	}
	t.Logf("%d of %d pairs are reachable in both; %+v", joined, len(ends), summary)
}

func TestDetourReachesTheSamePairs(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a C++ program")
	}
	program := filepath.Join(t.TempDir(), "detour")
	if out, err := exec.Command(testenv.Program(t, "c++"), "-o", program, "testdata/detour.cpp", "-lDetour").CombinedOutput(); err != nil {
		testenv.Missing(t, "Detour is not installed, as librecast-dev has it: "+string(out))
	}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("random", seed), func(t *testing.T) {
			for _, m := range []*graph.Mesh{testlevel.Random(seed), testlevel.Realistic(seed)} {
				compareWithDetour(t, program, testlevel.BuildMesh(t, 4, m), Options{}, 200)
				m.Links = nil
				compareWithDetour(t, program, testlevel.BuildMesh(t, 4, m), Options{TileSize: float64(3 + seed)}, 200)
			}
		})
	}
	t.Run("an opening too narrow for a border", func(t *testing.T) {
		l := testlevel.Build(t, 4, testlevel.Rect(0, 8, 0, 4, 0), testlevel.Rect(8, 16, 3.985, 8, 0))
		compareWithDetour(t, program, l, Options{TileSize: 8}, 100)
	})
	t.Run("a long one-way link", func(t *testing.T) {
		compareWithDetour(t, program, farIslands(t), Options{}, 100)
	})
	for _, name := range []string{"detour/dungeon.mset", "detour/nav_test.mset", "detour/undulating.mset", "detour/offmeshcons.bin",
		"unreal/ue5_main_scene.bin", "unity/SampleSceneNavMesh.obj", "godot/godot4_main.tscn", "polyanya/scene_mp_2p_01.mesh"} {
		t.Run(name, func(t *testing.T) {
			l, err := importer.Import(testenv.Corpus(t, name), importer.Options{Links: new(importer.LinkOptions), SkipUnreadable: true})
			if err != nil {
				t.Fatal(err)
			}
			compareWithDetour(t, program, l, Options{}, 300)
		})
	}
	for _, name := range []string{"levels/dungeon.obj", "levels/nav_test.obj", "levels/undulating.obj", "levels/house.obj", "gltf/bridges.glb"} {
		t.Run(name, func(t *testing.T) {
			baked := testenv.Must(importer.Bake(testenv.Corpus(t, name), importer.BakeOptions{Options: importer.Options{Links: new(importer.LinkOptions)}}))(t)
			compareWithDetour(t, program, baked.Level, Options{}, 300)
		})
	}
}

func farIslands(t *testing.T) *graph.Level {
	return testlevel.BuildMesh(t, 4, &graph.Mesh{
		Polygons: []graph.Polygon{testlevel.Rect(0, 8, 0, 8, 0), testlevel.Rect(500, 508, 0, 8, 3)},
		Links:    []graph.Link{{From: testlevel.At(4, 0, 4), To: testlevel.At(504, 3, 4), Kind: graph.Custom}},
	})
}

func TestLinksThatTilesCannotSpanAreReported(t *testing.T) {
	var warning string
	_, summary := write(t, farIslands(t), Detour, Options{TileSize: 32, Warn: func(s string) { warning = s }})
	if summary.Links != 0 || !strings.Contains(warning, "left out 1 of the links") {
		t.Errorf("got %+v and the warning %q", summary, warning)
	}
}

func TestImportingAnExportGivesTheSameGround(t *testing.T) {
	for seed := range uint64(4) {
		m := testlevel.Realistic(seed)
		m.Climb = 0.5
		options := []struct {
			up   graph.Axis
			read formats.Options
		}{{}, {graph.UpZ, formats.Options{Coords: "trinity"}}, {graph.UpZ, formats.Options{Coords: "unreal", Units: "m"}}, {graph.UpY, formats.Options{Coords: "mirror-x"}}}[seed]
		m.Up = options.up
		l := testlevel.BuildMesh(t, 4, m)
		for _, format := range []Format{OBJ, GLB, Detour} {
			file, _ := write(t, l, format, Options{Coords: options.read.Coords})
			read, err := formats.Read(file, options.read)
			if err != nil {
				t.Fatal(err)
			}
			again := testlevel.BuildMesh(t, 4, read)
			if math.Abs(again.GroundArea()/l.GroundArea()-1) > 1e-3 || format == Detour && len(again.Links()) != len(l.Links()) {
				t.Errorf("seed %d, %s: the area is %g and was %g; there are %d links and were %d", seed, format, again.GroundArea(), l.GroundArea(), len(again.Links()), len(l.Links()))
			}
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 200 {
				was := middleOf(l, rng)
				is, ok := again.Snap(was.Pos, l.DefaultReach())
				if !ok || is.Pos.Dist(was.Pos) > 0.02 || format != Detour && again.Areas()[again.CellArea(is.Cell)] != l.Areas()[l.CellArea(was.Cell)] {
					t.Fatalf("seed %d, %s: the ground at %v is now at %v, or has another area", seed, format, was.Pos, is.Pos)
				}
			}
		}
	}
}

func TestFacesPointUp(t *testing.T) {
	for _, up := range []graph.Axis{graph.UpY, graph.UpZ} {
		l := testlevel.BuildMesh(t, 4, &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 20, 0, 20, 0)}, Up: up})
		o := newMesh(l, func(v graph.Vec) graph.Vec { return v }).model(up, false)
		var corners []graph.Vec
		for _, number := range o.faces[0][0] {
			corners = append(corners, graph.UpY.In(o.vertices[number]))
		}
		if normal := up.In(graph.UpY.Out(geom.Normal(corners))); o.count != 1 || len(corners) != 4 || normal.Y <= 0 {
			t.Errorf("with %s up, a square became %d faces, the first %v", up, o.count, corners)
		}
	}
}

func TestTooMuchDetailIsThinned(t *testing.T) {
	hill := testlevel.Rect(0, 20, 0, 20, 0)
	at := func(x, z int) graph.Vec {
		return testlevel.At(float64(x), float64(x*(20-x)*z*(20-z))/5000, float64(z))
	}
	for i := range 400 {
		x, z := i%20, i/20
		hill.Detail = geom.AppendFan(hill.Detail, []graph.Vec{at(x, z), at(x+1, z), at(x+1, z+1), at(x, z+1)})
	}
	file, _ := write(t, testlevel.Build(t, 4, hill), Detour, Options{})
	read, err := formats.Read(file, formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	again := testlevel.BuildMesh(t, 4, read)
	for i := range 400 {
		if p := at(i%20, i/20); math.Abs(testlevel.Snap(t, again, p.X, p.Y, p.Z).Pos.Y-p.Y) > 0.25 {
			t.Fatalf("the ground at %v is now at %v", p, testlevel.Snap(t, again, p.X, p.Y, p.Z).Pos)
		}
	}
}

func TestAreasKeepTheirNumbers(t *testing.T) {
	if got, _ := detourAreas([]string{"road", "0", "63", "64", "water"}); !slices.Equal(got, []int{1, 0, 63, 2, 3}) {
		t.Errorf("got %v", got)
	}
	if _, err := detourAreas(make([]string, 65)); err == nil {
		t.Error("65 areas were taken")
	}
}
