package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const obstacleHeader = "name,min_x,min_y,min_z,max_x,max_y,max_z,yaw,round,blocks\n"

// changed runs a change, and returns the flags of a query that sees it.
func (y yard) changed(line, running string) string {
	y.t.Helper()
	return fmt.Sprintf("%s --min-tick %.0f", running, y.expect(0, line+running, map[string]string{"refused": "0"})["tick"])
}

// says checks a command's exit status, and that its output for people has each text.
func (y yard) says(wantStatus int, line string, texts ...string) {
	y.t.Helper()
	status, stdout, stderr := y.run(line)
	for _, text := range texts {
		if status != wantStatus || !strings.Contains(strings.Join(strings.Fields(stdout+stderr), " "), text) {
			y.t.Errorf("%s: exit %d, want %d and %q\n%s%s", line, status, wantStatus, text, stdout, stderr)
		}
	}
}

func TestObstaclesInARunningWorldAreAsThoseOfAFile(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running := y.serve()
	y.write("obstacles.csv", obstacleHeader+"beam,-9,0,-1,-3,2,1,30,,\ndrum,2,0,-3,8,2,3,,true,walk\n")
	y.changed("put @agents.csv", running)
	inside := y.expect(0, "obstacle beam --min=-9,0,-1 --max=-3,2,1 --ttl 1h"+running, map[string]string{"accepted": "1"})["inside"]
	testenv.Equal(t, fmt.Sprint(inside), "[10]")
	y.changed("obstacle beam --min=-9,0,-1 --max=-3,2,1 --yaw 30 --ttl 1h", running)
	fresh := y.changed("obstacle drum --min=2,0,-3 --max=8,2,3 --round --blocks walk", running)
	const files = yardFiles + " --obstacles @obstacles.csv"
	for line, key := range map[string]string{"path --from=-15,0,0 --to=15,0,0": "points", "status": "checksum"} {
		y.expect(0, line+fresh, map[string]string{key: fmt.Sprint(y.expect(0, line+files, nil)[key])})
	}
	if length := y.expect(0, "path --from=-15,0,0 --to=15,0,0"+fresh, nil)["length"].(float64); length < 30.5 {
		t.Errorf("the path has length %v", length)
	}
	y.says(0, "status"+fresh, "obstacles: 2; patches: 0")
	y.says(0, "obstacle --list"+running, "beam -9,0,-1 -3,2,1 30 box both 59m", "drum 2,0,-3 8,2,3 0 round walk until removed")
	testenv.Equal(t, len(y.expect(0, "obstacle dr --list"+running, nil)["obstacles"].([]any)), 1)
	y.expect(0, "render -o @a.png --formula threat(all)"+files, nil)

	y.expect(0, "status"+y.changed("obstacle --remove --file @obstacles.csv", running), map[string]string{"obstacles": "0"})
	y.expect(0, "path --from=-15,0,0 --to=15,0,0"+y.changed("gate fence --shut --min=-11,0,-0.1 --max=11,1,0.1 --yaw 90 --blocks walk", running),
		map[string]string{"status": "partial"})
}

func TestBadAndStrayShapesAreNamed(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running := y.serve()
	y.write("mixed.csv", obstacleHeader+"fine,0,0,0,1,1,1\n\nstray,90,0,0,91,1,1\nupside,0,2,0,1,1,1\n")
	result := y.expect(1, "obstacle --file @mixed.csv"+running, map[string]string{"accepted": "2", "refused": "1"})
	refused, warned := result["errors"].([]any)[0].(jsonObject), result["warnings"].([]any)[0].(jsonObject)
	testenv.Equal(t, []any{refused["line"], refused["name"], warned["line"], warned["code"]}, []any{5.0, "upside", 4.0, "off_mesh"})
	y.says(1, "status --level @yard.kehai --obstacles @mixed.csv", `warning: `, `mixed.csv:4: obstacle "stray"`, `mixed.csv:5: obstacle "upside"`)
	y.write("attic.yaml", "level: yard.kehai\ngates: {attic: {min: [0, 9, 0], max: [1, 12, 1]}}")
	y.says(0, "status --config @attic.yaml", "attic.yaml: gates.attic: it touches no ground")
	y.says(1, "status --obstacles @mixed.csv"+running, "kehai obstacle --file")

	for line, want := range map[string]string{
		"obstacle a":                                      "give --min and --max, or --remove",
		"obstacle a --min=0,0,0":                          "--max",
		"obstacle a b --min=0,0,0 --max=1,1,1":            "one obstacle",
		"obstacle a --remove --yaw 3":                     "--yaw has no effect",
		"obstacle --file a.csv --round":                   "--round has no effect",
		"obstacle a --min=0,0,0 --max=1,1,1 --ttl 5":      "with its unit",
		"obstacle a --min=0,0,0 --max=1,1,1 --blocks fog": "walk, sight, both",
		"gate door --shut --round":                        "--round has no effect",
		"patch a":                                         "--navmesh FILE",
		"patch a --hole":                                  "--min and --max",
		"patch a --remove --at=1,2,3":                     "--at has no effect",
	} {
		y.says(exitUsage, line+running, want)
	}
}

func TestAFileOf65536Obstacles(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	y := newYard(t)
	testenv.Check(t, testlevel.Build(t, 4, testlevel.Rect(0, 1024, 0, 1024, 0)).Save(filepath.Join(y.dir, "plain.kehai")))
	var rows strings.Builder
	for i := range 1 << 16 {
		x, z := 1+i%256*4, 1+i/256*4
		fmt.Fprintf(&rows, "crate%d,%d,0,%d,%d,1,%d\n", i, x, z, x+1, z+1)
	}
	y.write("crates.csv", obstacleHeader+rows.String())
	y.expect(0, "status --level @plain.kehai --obstacles @crates.csv", map[string]string{"obstacles": "65536"})
}

func TestPatchesReplaceGround(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running := y.serve()
	const across = "path --from=0,0,0 --to=31,0,0"
	y.write("plank.obj", "v 0 0 -1\nv 10 0 -1\nv 10 0 1\nv 0 0 1\nf 1 2 3 4\n")
	y.expect(0, "import @plank.obj -o @plank.kehai", nil)
	for _, placing := range []string{"--navmesh @plank.obj --at=20,0,0", "--navmesh @plank.kehai --at=30,0,0 --yaw 180"} {
		y.expect(0, across+y.changed("patch bridge "+placing, running), map[string]string{"status": "complete", "length": "31"})
		y.says(0, "patch --list"+running, "bridge 20,0,-1 30,0,1")
		y.expect(0, across+y.changed("patch crater --hole --min=24,0,-2 --max=25,0,2", running), map[string]string{"status": "partial"})
		y.expect(0, across+y.changed("patch crater --remove", running), map[string]string{"status": "complete"})
		y.expect(0, across+y.changed("patch bridge --remove", running), map[string]string{"status": "partial"})
	}

	y.write("wall.obj", "v 0 0 0\nv 10 0 0\nv 10 2 0\nv 0 2 0\nf 1 2 3 4\n")
	y.write("wet.obj", "usemtl water\nv 0 0 -1\nv 10 0 -1\nv 10 0 1\nf 1 2 3\n")
	y.expect(0, "import @plank.obj -o @small.kehai --units cm", nil)
	y.says(1, "patch a --navmesh @wall.obj"+running, "wall.obj: with y up", "stands on edge")
	y.says(1, "patch a --navmesh @wet.obj"+running, `wet.obj: unknown area "water"`, "--area-names")
	y.says(1, "patch a --navmesh @small.kehai"+running, "100 units to the metre")
	y.says(1, "patch a --navmesh @plank.obj --min=0,0,0 --max=1,1,1"+running, `plank.obj: patch "a"`, "outside its bounds")
	y.expect(0, "patch --list"+running, map[string]string{"patches": "[]"})
}

func TestGeometryIsBakedIntoARunningWorldAndALevelIsExported(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("banks.obj", "v 0 0 0\nv 10 0 0\nv 10 0 10\nv 0 0 10\nv 20 0 0\nv 30 0 0\nv 30 0 10\nv 20 0 10\nf 1 2 3 4\nf 5 6 7 8\n")
	y.write("bridge.obj", "usemtl oak\nv 0 0 -2\nv 10 0 -2\nv 10 0 2\nv 0 0 2\nf 1 2 3 4\n")
	y.expect(0, "bake @banks.obj -o @yard.kehai", nil)
	y.write("yard.yaml", "world: yard\nlevel: yard.kehai\ntick_rate: 50\n")
	running := y.serve()
	const across = "path --from=5,0,5 --to=25,0,5"
	y.says(0, "patch bridge --geometry @bridge.obj --at=10,0,5"+running, `no areas called ["oak"]`)
	y.expect(0, across+y.changed("patch bridge --geometry @bridge.obj --at=20,0,5 --yaw 180", running), map[string]string{"status": "complete", "length": "20"})
	y.expect(0, across+y.changed("patch bridge --remove", running), map[string]string{"status": "partial"})
	y.says(1, "patch bridge --geometry @bridge.obj --area-names oak=wood"+running, `unknown area "wood"`)

	y.expect(0, "export @yard.kehai -o @yard.mset", map[string]string{"format": "mset", "tiles": "1"})
	y.expect(0, "import @yard.mset -o @again.kehai", map[string]string{"components": "2"})
	y.says(1, "export @yard.kehai -o @yard.fbx", "end it in .obj")
}

func TestAPatchIsReadInTheLevelsAxes(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	floors := []graph.Polygon{testlevel.Rect(0, 1000, 0, 400, 50), testlevel.Rect(0, 1000, 1000, 1400, 50)}
	level := testlevel.BuildMesh(t, 400, &graph.Mesh{Polygons: floors, Up: graph.UpZ, Metre: 100})
	testenv.Check(t, level.Save(filepath.Join(y.dir, "yard.kehai")))
	y.write("yard.yaml", "world: yard\nlevel: yard.kehai\ntick_rate: 50\n")
	y.write("plank.obj", "v 0 -100 0\nv 600 -100 0\nv 600 100 0\nv 0 100 0\nf 1 2 3 4\n")
	fresh := y.changed("patch bridge --navmesh @plank.obj --yaw 90 --at=500,400,50", y.serve())
	y.expect(0, "path --from=500,100,50 --to=500,1300,50"+fresh, map[string]string{"status": "complete", "length": "1200"})
}

func TestACoordinatorLogsAGateThatTouchesNoGround(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("attic.yaml", "level: yard.kehai\ngates: {attic: {min: [0, 9, 0], max: [1, 12, 1]}}")
	cfg := testenv.Must(config.Load(filepath.Join(y.dir, "attic.yaml"), ""))(t)
	core, logged := observer.New(zap.WarnLevel)
	defer testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg, Log: zap.New(core)}))(t).Close()
	testenv.Equal(t, logged.FilterField(zap.String("kind", config.NoGround)).Len(), 1)
}
