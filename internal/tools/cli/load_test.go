package cli

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const briefLoad = "load --config @yard.yaml --npcs 40 --qps 60 --warmup 0s --duration 500ms --verify"

func TestLoadInProcessReportsAndFailsOnALimit(t *testing.T) {
	y := newYard(t)
	result := y.expect(exitFailed, briefLoad+" --html @report.html --min queries=1000", map[string]string{"agents": "40", "verified": "true"})
	for _, key := range []string{"ticks", "late_ticks", "tick_ms", "visible_ms", "query_ms", "queries", "query_errors"} {
		if result[key] == nil {
			t.Errorf("the result has no %s", key)
		}
	}
	if page, err := os.ReadFile(filepath.Join(y.dir, "report.html")); !strings.Contains(string(page), "Failed: queries is") {
		t.Errorf("the report doesn't name the broken limit (%v):\n%s", err, page)
	}
}

func TestGeneratorsShareAWorldAndLeaveItAsItWas(t *testing.T) {
	y := newYard(t)
	cluster := y.serve()
	y.lines(0, "put @agents.csv"+cluster)
	before := y.expect(0, "status"+cluster, map[string]string{"agents": "2"})
	var generators sync.WaitGroup
	for range 2 {
		generators.Go(func() {
			status, stdout, stderr := y.run(briefLoad + strings.TrimSuffix(cluster, " --world yard"))
			if status != 0 || !strings.Contains(stdout, "verified") {
				t.Errorf("exit %d\n%s%s", status, stdout, stderr)
			}
		})
	}
	generators.Wait()
	y.expect(0, "status"+cluster, map[string]string{"agents": "2", "checksum": before["checksum"].(string)})
}

func TestLoadAndDemoRefuseBadFlagsAtOnce(t *testing.T) {
	y := newYard(t)
	for line, want := range map[string]string{
		"load --config @yard.yaml --npcs 0":                 "npcs is 0",
		"load --config @yard.yaml --duration 0s":            "the duration is 0s",
		"load --config @yard.yaml --scenario cones":         "add one such as `guard:",
		"load --config @yard.yaml --scenario still --qps 5": "has no queries",
		"load --config @yard.yaml --max tick.p99=3":         `did you mean "tick_ms.p99"?`,
		"load --config @yard.yaml --html @none/a.html":      "--html",
		"demo --npcs -3":          "npcs is -3",
		"demo --level @yard.yaml": "yard.yaml",
	} {
		if status, _, stderr := y.run(line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, with %q; want %q", line, status, stderr, want)
		}
	}
}

func TestDemoRunsOnALevelAndExportsIt(t *testing.T) {
	y := newYard(t)
	const demo = "demo --level @yard.kehai --export @out"
	summary := y.expect(0, demo+" --npcs 30 --duration 500ms", map[string]string{"agents": "30", "query_errors": "0"})
	if summary["ticks"] == nil || summary["queries"] == nil {
		t.Errorf("the summary is %v", summary)
	}
	y.expect(0, "status --config @out/demo.yaml", map[string]string{"world": "demo"})
	y.lines(0, demo)
	y.write("out/demo.yaml", "edited")
	if status, _, stderr := y.run(demo); status == 0 || !strings.Contains(stderr, "is not the demo's") {
		t.Errorf("exporting over an edited file: exit %d, %s", status, stderr)
	}
}
