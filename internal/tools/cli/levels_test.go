package cli

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// roomOBJ is an L-shaped room with a ramp in one arm. place puts a point, given Y-up and in
// metres, into the file's own coordinates.
func roomOBJ(place func(x, y, z float64) [3]float64, reversed bool) string {
	var text strings.Builder
	for _, face := range [][][3]float64{
		{{0, 0, 0}, {10, 0, 0}, {10, 0, 4}, {0, 0, 4}},
		{{6, 0, 4}, {10, 0, 4}, {10, 2, 12}, {6, 2, 12}},
	} {
		if reversed {
			slices.Reverse(face)
		}
		for _, corner := range face {
			p := place(corner[0], corner[1], corner[2])
			fmt.Fprintf(&text, "v %g %g %g\n", p[0], p[1], p[2])
		}
		text.WriteString("f -4 -3 -2 -1\n")
	}
	return text.String()
}

func inMetres(x, y, z float64) [3]float64 { return [3]float64{x, y, z} }

func (y yard) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(y.dir, name))
	if err != nil {
		y.t.Fatal(err)
	}
	return data
}

// leavesNothing checks that a command is refused for the cause, and writes no file.
func (y yard) leavesNothing(line, cause string) {
	y.t.Helper()
	before, _ := os.ReadDir(y.dir)
	status, _, stderr := y.run(line)
	if after, _ := os.ReadDir(y.dir); status == 0 || !strings.Contains(stderr, cause) || len(after) != len(before) {
		y.t.Errorf("%s: exit %d, %d new files and %q; want a refusal with %q", line, status, len(after)-len(before), stderr, cause)
	}
}

func TestOneRoomGivesOnePathInAnyCoordinates(t *testing.T) {
	y := newYard(t)
	for flags, place := range map[string]func(x, y, z float64) [3]float64{
		"":                   inMetres,
		" --up z --units cm": func(x, y, z float64) [3]float64 { return [3]float64{100 * x, -100 * z, 100 * y} },
	} {
		for _, reversed := range []bool{false, true} {
			y.write("room.obj", roomOBJ(place, reversed))
			y.expect(0, "import @room.obj -o @room.kehai"+flags, map[string]string{"polygons": "2", "components": "1", "links": "[]"})
			want := [][3]float64{place(1, 0, 1), place(6, 0, 4), place(7, 1.5, 10)}
			answer := y.expect(0, "path --level @room.kehai --from="+formatPoint(want[0])+" --to="+formatPoint(want[2]), map[string]string{"status": "complete"})
			points, _ := answer["points"].([]any)
			same := slices.EqualFunc(points, want, func(got any, want [3]float64) bool {
				return slices.EqualFunc(got.([]any), want[:], func(got any, want float64) bool { return math.Abs(got.(float64)-want) < 1e-3 })
			})
			if !same {
				t.Errorf("with%s, reversed %v: the path is %v, want %v", flags, reversed, points, want)
			}
		}
	}
}

func TestImportAndInspect(t *testing.T) {
	y := newYard(t)
	y.write("room.obj", "usemtl Mat.001\n"+roomOBJ(inMetres, false))
	const links = "sx,sy,sz,ex,ey,ez,two_way,cost\n1,0,1,7,1.5,10,1,3\n"
	y.write("links.csv", links)
	status, imported, stderr := y.run("import @room.obj -o @room.kehai --spacing 2 --add-links @links.csv --area-names Mat.001=stone --json")
	if _, inspected, _ := y.run("inspect @room.kehai --json"); status != 0 || stderr != "" || imported != inspected {
		t.Errorf("import exits %d with %q and %s, but inspect gives %s", status, stderr, imported, inspected)
	}
	y.expect(0, "inspect @room.kehai", map[string]string{
		"polygons": "2", "components": "1", "spacing": "2", "areas": "[stone]", "max": "[10 2 12]",
		"links": "[map[cost:3 from:[1 0 1] generated:false id:0 kind:custom to:[7 1.5 10] two_way:true]]",
	})
	if _, csv, _ := y.run("inspect @room.kehai --links-csv"); csv != links {
		t.Errorf("the links are %q, want %q", csv, links)
	}

	status, _, stderr = y.run("import @room.kehai -o @room.kehai --links")
	if status != 0 || !strings.Contains(stderr, "warning: the level has no collision geometry") {
		t.Errorf("redoing links in place exits %d with %q", status, stderr)
	}
}

func TestARefusedImportLeavesNoFile(t *testing.T) {
	y := newYard(t)
	room := roomOBJ(inMetres, false)
	y.write("room.obj", room)
	y.write("cut.obj", room[:len(room)-8])
	old := y.read("yard.kehai")
	for line, cause := range map[string]string{
		"@cut.obj -o @a.kehai":                          "cut.obj:10: ",
		"@cut.obj -o @yard.kehai":                       "cut.obj:10: ",
		"@lost.obj -o @a.kehai":                         "lost.obj: no such file",
		"@room.obj -o @room.obj":                        "overwrite an input",
		"@room.obj -o @lost/a.kehai":                    "no folder",
		"@room.obj -o @a.kehai --up x":                  "y or z",
		"@room.obj -o @a.kehai --up z":                  "--up y",
		"@room.obj -o @a.kehai --coords unrael":         `did you mean "unreal"`,
		"@room.obj -o @a.kehai --spacing 0":             "--spacing",
		"@room.obj -o @a.kehai --spacing NaN":           "--spacing",
		"@room.obj -o @a.kehai --drop 3":                "add --links",
		"@room.obj -o @a.kehai --links --leap=-1":       "leap",
		"@room.obj -o @a.kehai --geometry @cut.obj":     "cut.obj:10: ",
		"@room.obj -o @a.kehai --add-links @agents.csv": "agents.csv:1: ",
		"@yard.kehai -o @a.kehai --links --units cm":    "--units cannot change it",
	} {
		y.leavesNothing("import "+line, cause)
	}
	if !bytes.Equal(y.read("yard.kehai"), old) || string(y.read("room.obj")) != room {
		t.Error("a refused import changed a file")
	}
}

func (y yard) draw(flags string) {
	y.t.Helper()
	y.expect(0, "render -o @a.png --width 300 "+flags, map[string]string{"width": "300"})
	if picture, err := png.DecodeConfig(bytes.NewReader(y.read("a.png"))); err != nil || picture.Width != 300 {
		y.t.Fatalf("%s: the picture is %d wide (%v)", flags, picture.Width, err)
	}
}

func TestEachRenderFlagChangesThePicture(t *testing.T) {
	y := newYard(t)
	y.write("queries.csv", "sx,sy,sz,ex,ey,ez\n-9,0,1,9,0,1\n0,0,0,31,0,0\n")
	const path = " --from=-9,0,1 --to=9,0,1"
	seen := map[string]string{}
	for _, flags := range []string{
		"", " --no-markers", " --shut door", " --cells", " --nodes", " --components", " --title yard", " --view=-5,-5,5,5",
		" --formula threat(enemies) --faction red", " --formula threat(enemies) --faction blue",
		path, path + " --route careful --faction red", " --queries @queries.csv",
	} {
		y.draw(yardFiles + flags)
		picture := string(y.read("a.png"))
		if other, repeated := seen[picture]; repeated {
			t.Errorf("%q and %q draw the same picture", flags, other)
		}
		seen[picture] = flags
	}
	y.expect(0, "render @yard.kehai -o @a.png --queries @queries.csv", map[string]string{"paths": "map[complete:1 partial:1]"})

	for flags, cause := range map[string]string{
		"":                                    "no world",
		"@yard.kehai --band 5,9":              "no ground is within",
		"@yard.kehai --band 5":                "LOW,HIGH",
		"@yard.kehai --width 5":               "width",
		"@yard.kehai --route careful":         "--to or --queries",
		yardFiles + " --formula thraet(all)":  `"threat"`,
		yardFiles + path + " --route carful":  `did you mean "careful"`,
		"--nats nats://127.0.0.1:1 --world a": "--redis",
	} {
		y.leavesNothing("render -o @b.png "+flags, cause)
	}
}

func TestARunningWorldIsDrawnAsOneInProcessIs(t *testing.T) {
	y := newYard(t)
	cluster := y.startCluster(t)
	y.expect(0, "put @agents.csv --world yard --nats "+cluster.NATS().URL, map[string]string{"accepted": "2"})

	const heat = " --formula threat(enemies) --faction red"
	y.draw(yardFiles + heat)
	want := y.read("a.png")
	y.draw("--world yard --redis " + cluster.RedisURL() + heat)
	if !bytes.Equal(y.read("a.png"), want) {
		t.Error("the two pictures differ")
	}
	y.leavesNothing("render -o @b.png --world other --redis "+cluster.RedisURL(), "no tick of the world other")
}
