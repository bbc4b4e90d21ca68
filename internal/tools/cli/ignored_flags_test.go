package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

func TestNoFlagIsSilentlyDropped(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	const (
		sample = "sample --config @yard.yaml --at=0,0,0 --formula 1 "
		path   = "path --config @yard.yaml --from=0,0,0 --to=1,0,1 "
		render = "render @yard.kehai -o @a.png "
		run    = "load --config @yard.yaml --npcs 1 --warmup 0s --duration 1s "
	)
	for line, want := range map[string]string{
		sample + "--formula 2":                                                         "--formula is given twice",
		path + "--to=2,0,2":                                                            "--to is given twice",
		render + "--output @b.png":                                                     "--output is given twice",
		render + "--links --no-links":                                                  "--links is given twice",
		sample + "--point a=0,0,0 --point a=1,0,1":                                     `--point: "a" is given twice`,
		path + "--other a=1 --other a=2":                                               `--other: "a" is given twice`,
		sample + "--facing me=1 --facing me=2":                                         `--facing: "me" is given twice`,
		"import @a.obj -o @a.kehai --area-names 0=a,0=b":                               `"0" is given twice`,
		"import @a.obj -o @a --area-names 0=a --area-names 0=b":                        `"0" is given twice`,
		sample + "--min-tick 0x1":                                                      "decimal digits",
		sample + "--world other":                                                       "--world has no effect",
		sample + "--nats-user me":                                                      "--nats-user has no effect",
		path + "--timeout 1s":                                                          "--timeout has no effect",
		path + "--at=2,0,2":                                                            "--at has no effect",
		"path --level @yard.kehai --along @a --or=1,0,1":                               "--or has no effect",
		render + "--world yard":                                                        "--world has no effect",
		render + "--faction red":                                                       "--faction has no effect",
		"status --config @yard.yaml --every 1s":                                        "--every has no effect",
		"best" + yardFiles + " --agent 10 --formula 1 --radius 5 --seed 3":             "--seed has no effect",
		"demo --export @demo --seed 2":                                                 "--seed has no effect",
		run + "--verify-wait 1s":                                                       "--verify-wait has no effect",
		run + "--search-up-to 5":                                                       "--search-up-to has no effect",
		run + "--nats-token secret":                                                    "--nats-token has no effect",
		"view --level @none --redis-user me":                                           "--redis-user has no effect",
		"serve --config @none --redis-password secret":                                 "--redis-password has no effect",
		"serve --config @none --nats nats://127.0.0.1:1 --nats-listen 127.0.0.1:0":     "--nats-listen has no effect",
		"serve --config @none --redis redis://127.0.0.1:1 --redis-sentinel-password a": "--redis-sentinel-password has no effect",
	} {
		if status, _, stderr := y.run(line); status != exitUsage || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", line, status, stderr)
		}
	}
}

func TestVariablesMayStaySet(t *testing.T) {
	t.Setenv("KEHAI_WORLD", "other")
	t.Setenv("KEHAI_NATS", "nats://127.0.0.1:1")
	newYard(t).expect(0, "status"+yardFiles, map[string]string{"world": "yard"})
}

func TestWholeNumbersAreDecimal(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	best := y.expect(0, "best"+yardFiles+" --agent 010 --formula threat(enemies) --radius 20 --count 010", nil)
	testenv.Equal(t, len(best["spots"].([]any)), 10)
	y.write("padded.yaml", strings.Replace(yardWorld, "tick_rate: 50", "tick_rate: 010", 1))
	testenv.Equal(t, testenv.Must(config.Load(filepath.Join(y.dir, "padded.yaml"), ""))(t).TickRate, 10)
	scenario := testenv.Must(loadtest.ParseScenario("a", []byte("npcs: 010\nqps: 0\ngroups: [{speed: 012}]\n")))(t)
	testenv.Equal(t, []float64{scenario.NPCs, scenario.Groups[0].Speed}, []float64{10, 12})
}

func TestAPictureIsNamedAsThePNGThatItIs(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.expect(1, "render @yard.kehai -o @x.jpg", nil)
	if _, err := os.Stat(filepath.Join(y.dir, "x.jpg")); err == nil {
		t.Error("x.jpg was written")
	}
	y.expect(0, "render @yard.kehai -o @x.PNG", nil)
}

func TestAWorldInThisProcessHasNoOwners(t *testing.T) {
	t.Parallel()
	newYard(t).expect(0, "status"+yardFiles, map[string]string{"agents": "2", "owners": "0"})
}

func TestEachCommandWarnsOfIgnoredColumns(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("more.csv", "colour,id,x,y,z,faction,profile,sx,sy,sz,ex,ey,ez\n#ff0000,1,0,0,0,red,soldier,0,0,0,31,0,0\n")
	for _, line := range []string{
		"status --config @yard.yaml --agents @more.csv", "put @more.csv" + y.serve(), "path --level @yard.kehai --queries @more.csv",
		"render @yard.kehai -o @a.png --queries @more.csv", "import @yard.kehai -o @b.kehai --add-links @more.csv",
	} {
		if status, _, stderr := y.run(line); status != 0 || !strings.Contains(stderr, `ignored columns: "colour"`) {
			t.Errorf("%s: exit %d, %s", line, status, stderr)
		}
	}
}
