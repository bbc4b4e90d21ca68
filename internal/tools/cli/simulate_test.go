package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestSimulate(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	trace := func() []string {
		return strings.Fields(string(testenv.Must(os.ReadFile(filepath.Join(y.dir, "trace.csv")))(t)))
	}
	y.write("movers.csv", "id,x,y,z,tx,ty,tz,radius,speed\n7,-15,0,5,15,0,5,0.4,5\n3,-15,0,-5,-12,0,-5,,\n")
	const run = "simulate --movers @movers.csv --trace @trace.csv"

	result := y.expect(0, run+" --level @yard.kehai --steps 100", map[string]string{"arrived": "2", "steps": "100", "seconds": "10"})
	if rows := trace(); len(rows) != 201 || rows[0] != "step,id,x,y,z" || rows[199] != "100,7,15,0,5" || rows[200] != "100,3,-12,0,-5" || result["micros_per_step"] == nil {
		t.Errorf("the trace has %d rows, and ends %q; the result is %v", len(rows), rows[len(rows)-2:], result)
	}

	y.expect(0, run+" --level @yard.kehai --steps 1000 --leave 1", map[string]string{"arrived": "2"})
	first := trace()
	if last := first[len(first)-1]; len(first) > 80 || !strings.Contains(last, ",7,14.") {
		t.Errorf("with --leave, the trace has %d rows, and ends %q", len(first), last)
	}
	y.expect(0, run+" --level @yard.kehai --steps 1000 --leave 1", nil)
	testenv.Equal(t, trace(), first)

	y.expect(0, run+" --config @yard.yaml --agents @agents.csv --shut door --steps 400", map[string]string{"arrived": "1", "blocked": "1", "seconds": "8"})

	y.write("careful.csv", "id,x,y,z,tx,ty,tz,route,faction\n1,-15,0,0,9,0,0,careful,red\n")
	y.expect(0, "simulate --movers @careful.csv --config @yard.yaml --agents @agents.csv --steps 1000 --leave 1", map[string]string{"arrived": "1"})

	y.write("twice.csv", "id,x,y,z,tx,ty,tz\n1,0,0,0,1,0,1\n1,0,0,0,1,0,1\n")
	y.write("taken.csv", "id,x,y,z,tx,ty,tz\n10,0,0,0,1,0,1\n")
	y.write("slow.csv", "id,x,y,z,tx,ty,tz,speed\n1,0,0,0,1,0,1,0\n")
	for line, want := range map[string]string{
		"--movers @twice.csv --level @yard.kehai --steps 1":                      "twice.csv:3",
		"--movers @slow.csv --level @yard.kehai --steps 1":                       "slow.csv:2: column speed",
		"--movers @careful.csv --level @yard.kehai --steps 1":                    "careful.csv:2",
		"--movers @taken.csv --config @yard.yaml --agents @agents.csv --steps 1": "also in --agents",
		"--movers @movers.csv --level @yard.kehai --steps 0":                     "--steps",
		"--movers @movers.csv --level @yard.kehai --steps 1 --leave=-1":          "--leave",
		"--movers @movers.csv --level @yard.kehai --steps 1 --trace @movers.csv": "overwrite an input",
		"--movers @movers.csv --steps 1":                                         "no world",
	} {
		if status, _, stderr := y.run("simulate " + line); status != exitFailed || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit status %d, and %q; want %q", line, status, stderr, want)
		}
	}
}

func TestRenderDrawsWhatSimulateTraces(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("walkers.csv", "id,x,y,z,tx,ty,tz\n1,-15,0,-4,15,0,4\n2,15,0,-4,-15,0,4\n")
	y.expect(0, "simulate --level @yard.kehai --movers @walkers.csv --steps 120 --trace @trace.csv", map[string]string{"arrived": "2"})
	if status, stdout, stderr := y.run("render @yard.kehai --trace @trace.csv -o @trace.png --width 300 --json"); status != 0 || stderr != "" || !strings.Contains(stdout, `"movers":2`) {
		t.Errorf("exit %d\n%s%s", status, stdout, stderr)
	}
	y.write("elsewhere.csv", "step,id,x,y,z\n1,1,900,0,0\n1,2,0,0,0\n")
	y.says(0, "render @yard.kehai --trace @elsewhere.csv -o @trace.png --width 300", "1 of its 2 movers end off the mesh")
	y.says(1, "render @yard.kehai --trace @walkers.csv -o @trace.png", `walkers.csv:1: the header has no column "step"`)
}
