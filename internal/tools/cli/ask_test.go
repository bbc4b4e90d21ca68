package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

const yardWorld = `world: yard
level: yard.kehai
tick_rate: 50
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles: {soldier: {threat: {range: 8}}}
routes: {careful: {avoid: 4 * threat(enemies)}}
gates: {door: {min: [10.5, -1, -11], max: [11.5, 3, 11]}}
`

// A yard is a folder with a level that is a floor of [-20,20]x[-10,10] and an
// island, its world file, and two agents.
type yard struct {
	t   *testing.T
	dir string
}

func newYard(t *testing.T) yard {
	y := yard{t, t.TempDir()}
	level := testlevel.Build(t, 1, testlevel.Rect(-20, 20, -10, 10, 0), testlevel.Rect(30, 32, -1, 1, 0))
	if err := level.Save(filepath.Join(y.dir, "yard.kehai")); err != nil {
		t.Fatal(err)
	}
	y.write("yard.yaml", yardWorld)
	y.write("agents.csv", "id,x,y,z,faction,profile\n010,-4,0,0,red,soldier\n18446744073709551615,0,0,0,blue,soldier\n")
	return y
}

func (y yard) write(name, text string) {
	if err := os.WriteFile(filepath.Join(y.dir, name), []byte(text), 0o644); err != nil {
		y.t.Fatal(err)
	}
}

// serve runs the world as a cluster, and returns the flags that name it.
func (y yard) serve() string {
	cfg, err := config.Load(filepath.Join(y.dir, "yard.yaml"), "")
	if err != nil {
		y.t.Fatal(err)
	}
	cluster, err := standalone.Start(y.t.Context(), standalone.Options{World: cfg})
	if err != nil {
		y.t.Fatal(err)
	}
	y.t.Cleanup(cluster.Close)
	return " --nats " + cluster.NATS().URL + " --world yard"
}

const yardFiles = " --config @yard.yaml --agents @agents.csv"

// run runs a command line, in which @ stands for the folder.
func (y yard) run(line string) (status int, stdout, stderr string) {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "@", y.dir+string(filepath.Separator))
	}
	var out, log bytes.Buffer
	status = Main(y.t.Context(), args, &out, &log)
	return status, out.String(), log.String()
}

type jsonObject = map[string]any

// lines runs a command with --json, and returns what it printed.
func (y yard) lines(wantStatus int, line string) []jsonObject {
	y.t.Helper()
	status, stdout, stderr := y.run(line + " --json")
	if status != wantStatus || stdout == "" {
		y.t.Fatalf("%s: exit %d\n%s%s", line, status, stdout, stderr)
	}
	var objects []jsonObject
	for text := range strings.Lines(stdout) {
		var object jsonObject
		if err := json.Unmarshal([]byte(text), &object); err != nil {
			y.t.Fatalf("%s: %v in %s", line, err, text)
		}
		objects = append(objects, object)
	}
	return objects
}

// expect checks some keys of a command's one result, written as fmt.Sprint writes them.
func (y yard) expect(wantStatus int, line string, want map[string]string) jsonObject {
	y.t.Helper()
	objects := y.lines(wantStatus, line)
	for key, value := range want {
		if got := fmt.Sprint(objects[0][key]); got != value || len(objects) != 1 {
			y.t.Errorf("%s: %s is %s, want %s, in %v", line, key, got, value, objects)
		}
	}
	return objects[0]
}

func TestAnswersInProcess(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	sample := y.expect(0, "sample --agent 010 --formula -threat(enemies)"+yardFiles, map[string]string{"snapped": "false"})
	if value := sample["value"].(float64); math.Abs(value+0.5) > 0.1 {
		t.Errorf("half way to the edge of the range, the value is %v", value)
	}
	y.expect(0, "sample --at -3,0,-2 --point p=-3,0,-4 --formula ring(p,1,3)"+yardFiles, map[string]string{"value": "1"})
	y.expect(0, "sample --at -4,0,3 --other a=10 --facing a=90 --formula cone(a,60)"+yardFiles, map[string]string{"value": "1"})
	y.expect(0, "status"+yardFiles, map[string]string{"agents": "2", "world": "yard"})

	y.expect(0, "path --level @yard.kehai --from=-15,0,-4 --to -7,0,2", map[string]string{
		"status": "complete", "points": "[[-15 0 -4] [-7 0 2]]", "links": "[]", "length": "10", "exposure": "0",
	})
	y.expect(0, "path --level @yard.kehai --from=0,0,0 --to=500,0,0", map[string]string{"status": "off_mesh", "points": "[]"})
	y.expect(0, "path --level @yard.kehai --from=0,0,0 --to=31,0,0 --or=-3,0,0", map[string]string{"status": "complete", "goal": "1"})
	y.expect(0, "path --agent 10 --to=15,0,0 --shut door"+yardFiles, map[string]string{"status": "partial"})

	_, found, _ := y.run("path --json --from=-15,0,0 --to=15,0,0 --level @yard.kehai")
	y.write("straight.json", found)
	straight := y.expect(0, "path --faction red --along @straight.json --route careful"+yardFiles, map[string]string{"length": "30"})
	careful := y.expect(0, "path --faction red --at=-15,0,0 --to=15,0,0 --route careful"+yardFiles, nil)
	if careful["exposure"].(float64) > straight["exposure"].(float64)/2 {
		t.Errorf("the careful path is %v, and the straight one %v", careful, straight)
	}

	best := y.expect(0, "best --agent 10 --formula threat(enemies) --radius 6 --lowest --count 3 --apart 2 --path"+yardFiles, map[string]string{"status": "found"})
	if len(best["spots"].([]any)) != 3 || best["path"] == nil {
		t.Errorf("got %v", best)
	}
	if _, out, _ := y.run("explain --json --agent 10 --formula threat(enemies)" + yardFiles); !strings.Contains(out, `"id":"18446744073709551615"`) {
		t.Errorf("the enemy's id is not a string in %s", out)
	}
}

func TestOutputForPeople(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("queries.csv", "sx,sy,sz,ex,ey,ez\n0,0,0,3,0,4\n")
	for line, want := range map[string]string{
		"":                               "Commands:",
		"--version":                      "kehai ",
		"help path":                      "--queries=CSV",
		"version":                        "kehai ",
		"path --help":                    "--queries=CSV",
		"status --shut door" + yardFiles: "0 open, 1 shut: door",
		"sample --at 0,0,0 --formula 1/4" + yardFiles:              "value 0.25",
		"explain --agent 10 --formula threat(blue)" + yardFiles:    "agent 18446744073709551615: ",
		"best --agent 10 --formula 1 --radius 2" + yardFiles:       "-4,0,0 1 0",
		"path --level @yard.kehai --from 0,0,0 --to 3,0,4 --costs": "3,0,4 costs 5",
		"path --level @yard.kehai --queries @queries.csv":          "2 complete 5 5 0 2 0",
	} {
		if status, stdout, stderr := y.run(line); status != 0 || !strings.Contains(strings.Join(strings.Fields(stdout), " "), want) {
			t.Errorf("%s: exit %d, without %q\n%s%s", line, status, want, stdout, stderr)
		}
	}
}

func TestAQueriesFileIsAnsweredRowByRow(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("queries.csv", "note,sx,sy,sz,ex,ey,ez\n"+strings.Repeat("a,0,0,0,3,0,4\n", pathBatch)+"b,0,0,0,31,0,0\nc,99,0,0,0,0,0\n")
	rows := y.lines(0, "path --level @yard.kehai --queries @queries.csv")
	if len(rows) != pathBatch+2 {
		t.Fatalf("%d answers", len(rows))
	}
	last := rows[pathBatch-1:]
	if last[0]["length"] != 5.0 || last[1]["status"] != "partial" || last[2]["status"] != "off_mesh" || last[2]["line"] != float64(pathBatch+3) {
		t.Errorf("got %v", last)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("typo.csv", "id,x,y,z,faction,profile\n1,0,0,0,red,soldier\n\n2,0,0,0,rde,soldier\n")
	y.write("queries.csv", "sx,sy,sz,ex,ey,ez\n0,0,0,3,0,4\n0,0,0,3,0,4\n")
	for _, c := range []struct {
		status           int
		line, code, want string
	}{
		{2, "smaple", "invalid", `"sample"`},
		{2, "sample --formula 1 --at 1,2" + yardFiles, "invalid", "three numbers"},
		{2, "sample --formula 1 --at 1,NaN,2" + yardFiles, "invalid", "finite"},
		{2, "sample --formula 1 --agent -1" + yardFiles, "invalid", "whole number"},
		{2, "path --from 0,0,0" + yardFiles, "invalid", "--to"},
		{2, "gate door", "invalid", "--shut"},
		{2, "best --agent 10 --formula 1 --radius 2 --count 0" + yardFiles, "invalid", "1 or more"},
		{1, "status --shut door --open door" + yardFiles, "invalid", "both --shut and --open"},
		{1, "render @yard.kehai -o -", "invalid", "standard output"},
		{1, "status", "invalid", "--config FILE"},
		{1, "status --config @none.yaml", "invalid", "none.yaml"},
		{1, "status --level @yard.kehai --agents @agents.csv", "invalid", "needs --config"},
		{2, "status --nats nats://127.0.0.1:1" + yardFiles, "invalid", "not both"},
		{1, "status --config @yard.yaml --agents @typo.csv", "unknown_name", `typo.csv:4: agent 2: unknown faction "rde": did you mean "red"?`},
		{1, "status --shut dor" + yardFiles, "unknown_name", `did you mean "door"?`},
		{1, "status --min-tick 99" + yardFiles, "not_ready", "99"},
		{1, "sample --formula 1" + yardFiles, "invalid", "--at"},
		{1, "sample --formula 1+ --at 0,0,0" + yardFiles, "bad_formula", "column"},
		{1, "sample --formula 1 --at 0,90,0" + yardFiles, "off_mesh", "mesh"},
		{1, "sample --formula 1 --agent 3" + yardFiles, "unknown_agent", "3"},
		{1, "sample --formula 1 --agent 10 --min-tick 99" + yardFiles, "not_ready", "99"},
		{1, "path --queries @queries.csv --route carful" + yardFiles, "unknown_name", `"careful"`},
	} {
		refusal, _ := y.expect(c.status, c.line, map[string]string{"tick": "<nil>"})["error"].(jsonObject)
		if refusal["code"] != c.code || !strings.Contains(fmt.Sprint(refusal["message"]), c.want) {
			t.Errorf("%s: got %v; want %s, %q", c.line, refusal, c.code, c.want)
		}
		if _, stdout, stderr := y.run(c.line); stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("%s, for people: printed %q and %q", c.line, stdout, stderr)
		}
	}
}

func TestARunningWorldIsChangedAndAnswersAsFilesDo(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running := y.serve()
	y.expect(0, "put @agents.csv"+running, map[string]string{"accepted": "2", "refused": "0", "errors": "[]"})
	tick := y.expect(0, "gate door --shut"+running, map[string]string{"accepted": "1"})["tick"]
	for _, line := range []string{
		"sample --agent 10 --formula threat(enemies)",
		"explain --agent 10 --formula threat(all)",
		"best --agent 10 --formula threat(enemies) --radius 9 --lowest --random --within 0.1 --seed 4",
		"path --agent 10 --to 15,0,1 --route careful",
		"status",
	} {
		got, want := y.expect(0, fmt.Sprintf("%s --min-tick %.0f%s", line, tick, running), nil), y.expect(0, line+" --shut door"+yardFiles, nil)
		for key := range want {
			aboutTheRun := strings.Contains("tick age_ms micros lineage leader epoch owners propagators pathfinders", key)
			if !aboutTheRun && !reflect.DeepEqual(got[key], want[key]) {
				t.Errorf("%s: %s is %v, and from files %v", line, key, got[key], want[key])
			}
		}
	}

	y.write("mixed.csv", "id,x,y,z,faction,profile,strength\n1,0,0,0,red,soldier,2000\n2,0,50,0,red,soldier,1\n")
	put := y.expect(1, "put @mixed.csv"+running, map[string]string{"accepted": "1", "refused": "1"})
	refused, warned := put["errors"].([]any)[0].(jsonObject), put["warnings"].([]any)[0].(jsonObject)
	if refused["line"] != 2.0 || refused["id"] != "1" || warned["code"] != "off_mesh" || warned["line"] != 3.0 || put["error"] == nil {
		t.Errorf("got %v", put)
	}
	y.expect(1, "gate wall --open"+running, map[string]string{"refused": "1"})
	y.expect(0, "gate wall --shut --min -1,0,-1 --max 1,1,1"+running, nil)
	y.expect(0, "gate wall --remove"+running, nil)
	tick = y.expect(0, "remove 2 10 77"+running, map[string]string{"accepted": "3"})["tick"]
	y.expect(0, fmt.Sprintf("status --min-tick %.0f%s", tick, running), map[string]string{"agents": "1", "propagators": "1", "pathfinders": "1"})
	if _, out, _ := y.run("status" + running); !strings.Contains(out, "in epoch") || !strings.Contains(out, " shards, ") {
		t.Errorf("for people:\n%s", out)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	watcher := &interruptAfter{writes: 3, interrupt: interrupt}
	if status := Main(ctx, strings.Fields("status --watch --every 1ms --json"+running), watcher, watcher); status != 0 || strings.Count(watcher.String(), "checksum") != 3 {
		t.Errorf("--watch: exit %d\n%s", status, watcher)
	}
}

// An interruptAfter is a user who presses Ctrl-C after some output.
type interruptAfter struct {
	bytes.Buffer
	writes    int
	interrupt func()
}

func (w *interruptAfter) Write(p []byte) (int, error) {
	if w.writes--; w.writes == 0 {
		w.interrupt()
	}
	return w.Buffer.Write(p)
}

func TestWhenNoWorldAnswers(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	server, err := embedded.NATS("")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	status, _, stderr := y.run("status --world yard --nats " + server.URL())
	if status != 1 || !strings.Contains(stderr, `of world "yard" is listening`) {
		t.Errorf("with no services: exit %d, %s", status, stderr)
	}
	server.Close()
	var out bytes.Buffer
	status = Main(t.Context(), []string{"remove", "1", "--json", "--world", "yard", "--nats", "nats://me:hunter2@" + server.Addr()}, &out, &out)
	if text := out.String(); status != 1 || !strings.Contains(text, `"code":"unavailable"`) || !strings.Contains(text, server.Addr()) || strings.Contains(text, "hunter2") {
		t.Errorf("with no NATS: exit %d, %s", status, text)
	}
}

// startCluster runs the yard's world, with every role in this process, until the test ends.
func (y *yard) startCluster(t *testing.T) *standalone.Cluster {
	t.Helper()
	cfg := testenv.Must(config.Load(filepath.Join(y.dir, "yard.yaml"), ""))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg}))(t)
	t.Cleanup(func() { cluster.Close() })
	return cluster
}
