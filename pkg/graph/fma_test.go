package graph_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testenv"
)

// A fused multiply-add rounds once where amd64 rounds twice, so with one in snapping, rays or
// propagation, workers on the two architectures would disagree about a layer.
func TestNoFusedArithmeticOnArm64(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles for another architecture")
	}
	build := exec.Command(testenv.Program(t, "go"), "build", "-gcflags=-S", "./pkg/graph", "./internal/influence")
	build.Dir, build.Env = testenv.Root(t), append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	listing, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.2000s", err, listing)
	}
	instruction := regexp.MustCompile(`\((.+:\d+)\)\s+(FMULD|FN?M(?:ADD|SUB)[DS])\s`)
	multiplies, function := 0, ""
	for line := range strings.Lines(string(listing)) {
		if name, _, found := strings.Cut(line, " STEXT"); found {
			function = filepath.Base(name)
		}
		if !strings.Contains(line, "\tF") {
			continue
		}
		if m := instruction.FindStringSubmatch(line); m != nil && m[2] == "FMULD" {
			multiplies++
		} else if m != nil {
			t.Errorf("%s: %s in %s; wrap the product in float64()", filepath.Base(m[1]), m[2], function)
		}
	}
	if multiplies < 100 {
		t.Errorf("the listing has only %d multiplications, so it is not being read properly", multiplies)
	}
}
