package importer

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The figures come with the corpus, and were made by Detour and other programs than ours.
var corpusNavmeshes = []struct {
	file                        string
	polygons, components, links int
	area                        float64
}{
	{"detour/nav_test.mset", 271, 33, 0, 4008.2},
	{"detour/dungeon.mset", 143, 5, 0, 1579.2},
	{"detour/undulating.mset", 357, 7, 0, 8805.8},
	{"detour/aurora.mset.gz", 45200, 29, 0, 1898111.6},
	{"detour/aurora_t128.mset.gz", 25847, 27, 0, 1898895.7},
	{"detour/aurora_x4.mset.gz", 81443, 152, 0, 1826360.6},
	{"detour/all_tiles_navmesh.bin", 271, 33, 0, 4008.2},
	{"detour/dungeon_all_tiles_navmesh_32bit.bin", 143, 5, 0, 1579.2},
	{"detour/mesh1.bin", 185, 17, 0, 4000.4},
	{"detour/offmeshcons.bin", 120, 3, 1, 1585.1},
	{"unreal/ue5_main_scene.bin", 84, 5, 1, 8168166.5},
	{"obj/aurora.navmesh.obj.gz", 45200, 29, 0, 1898118},
	{"obj/nav_test.navmesh.obj", 271, 33, 0, 4008.1},
	{"obj/level.nav.obj", 552, 24, 0, 168.1},
	{"gltf/level.nav.glb", 552, 24, 0, 168.1},
	{"unity/SampleSceneNavMesh.obj", 57, 1, 0, 258.1},
	{"godot/godot3_navmesh.tscn", 101, 1, 0, 215.4},
	{"godot/godot4_main.tscn", 1299 - 1, 109, 0, 5323.8}, // one face is a line in plan
	{"polyanya/arena.mesh", 120, 1, 0, 2054},
	{"polyanya/aurora-merged.mesh", 19244, 143, 0, 493772},
	{"polyanya/scene_mp_2p_01.mesh", 3860, 24, 0, 35111.7},
	{"polyanya/cube.mesh", 3, 1, 0, 75},
}

func TestEveryCorpusNavmeshHasItsPublishedFigures(t *testing.T) {
	for _, c := range corpusNavmeshes {
		t.Run(c.file, func(t *testing.T) {
			o := Options{Warn: func(string) {}, SkipUnreadable: strings.Contains(c.file, "godot4_main")} // it comes without the scenes that it instances
			if strings.Contains(c.file, "aurora") {
				if testing.Short() {
					t.Skip("a large level")
				}
				o.Spacing = 64
			}
			level, err := o.open(testenv.Corpus(t, c.file))
			if err != nil {
				t.Fatal(err)
			}
			testenv.Equal(t, [3]int{level.NumPolygons(), level.NumComponents(), len(level.Links())}, [3]int{c.polygons, c.components, c.links})
			if math.Abs(level.GroundArea()-c.area) > 0.06+3e-5*c.area {
				t.Errorf("the area is %.1f, want %.1f", level.GroundArea(), c.area)
			}
		})
	}
}

func TestCorpusRefusalsAreNamed(t *testing.T) {
	for file, cause := range map[string]string{
		"detour/dungeon_all_tiles_tilecache.bin": "tile cache",
		"godot/godot4_navmesh.res":               "binary Godot resource",
		"movingai/arena.map":                     "Moving AI grid",
	} {
		_, err := Import(testenv.Corpus(t, file), Options{})
		testenv.ErrorHas(t, err, cause)
		testenv.Equal(t, errors.Is(err, formats.ErrUnsupported), true)
	}
	_, err := Import(testenv.Corpus(t, "gltf/tower-small.glb"), Options{})
	testenv.ErrorHas(t, err, "too steep to walk on", "kehai bake")
	_, err = Import(testenv.Corpus(t, "godot/godot4_main.tscn"), Options{})
	testenv.ErrorHas(t, err, "it instances", "no such file", "--skip-unreadable")
}

func TestCorpusGeometry(t *testing.T) {
	for file, want := range map[string]int{
		"levels/dungeon.obj": 10133, "levels/bridge.obj": 54, "levels/house.obj": 4494, "levels/stair3.obj": 96,
		"gltf/level.glb": 1612, "gltf/bridges.glb": 7158, "gltf/dungeon.gltf": 10133,
	} {
		path := testenv.Corpus(t, file)
		triangles, err := formats.ReadGeometry(path, formats.Options{})
		if err != nil || len(triangles) != want {
			t.Errorf("%s has %d triangles, want %d (%v)", file, len(triangles), want, err)
		}
		_, err = Import(path, Options{})
		testenv.ErrorHas(t, err, "level geometry", "--geometry")
	}
}

// The file's one link is two-way, so a point can reach just the points of its own component.
func TestUnrealQueriesAgreeOnReachability(t *testing.T) {
	path := testenv.Corpus(t, "unreal/ue5_main_scene.queries.csv")
	queries, err := csvfile.Queries(path, nil)
	testenv.Equal(t, err, nil)
	testenv.Equal(t, len(queries), 1000)
	text, err := textfile.ReadBytes(path, csvfile.MaxBytes)
	testenv.Equal(t, err, nil)
	rows := strings.Split(string(text), "\n")

	for coords, inGame := range map[string]func(p [3]float64) [3]float64{
		"":       func(p [3]float64) [3]float64 { return p },
		"unreal": func(p [3]float64) [3]float64 { return [3]float64{-p[0], -p[2], p[1]} },
	} {
		level := mustImport(t, testenv.Corpus(t, "unreal/ue5_main_scene.bin"), Options{Coords: coords})
		testenv.Equal(t, level.Metre(), 100)
		testenv.Equal(t, level.Links()[0].TwoWay, true)
		snap := func(p [3]float64) graph.CellID {
			spot, ok := level.Snap(level.Up().In(inGame(p)), level.DefaultReach())
			if !ok {
				t.Fatalf("%v is off the mesh", p)
			}
			return spot.Cell
		}
		for _, q := range queries {
			reachable := strings.Split(rows[q.Line-1], ",")[6] == "1"
			if joined := level.Component(snap(q.From)) == level.Component(snap(q.To)); joined != reachable {
				t.Errorf("line %d: joined is %v, want %v", q.Line, joined, reachable)
			}
		}
	}
}
