package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

var (
	instruction = regexp.MustCompile(`\((.+:\d+)\)\t(\w+)\t(\S*)`)
	fused       = regexp.MustCompile(`^V?FN?M(ADD|SUB)`)
	// These are in assembly on some architectures, or are themselves compiled with fused instructions.
	unportable = regexp.MustCompile(`(?i)^math\.(arch)?(exp|log|pow|hypot|cbrt|a?(sin|cos|tan)|erf|l?gamma)`)
)

// A fused multiply-add rounds once where plain amd64 rounds twice. With one anywhere between a mesh
// and an answer, workers on different processors would disagree. The golden answers show that for
// the code that they run, on the machine at hand; this reads all of the code, as compiled for others.
func TestNoArithmeticDependsOnTheProcessor(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles for other architectures")
	}
	goTool := func(t *testing.T, env []string, args ...string) string {
		cmd := exec.Command(testenv.Program(t, "go"), args...)
		cmd.Dir, cmd.Env = testenv.Root(t), append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %.2000s", err, out)
		}
		return string(out)
	}
	packages := strings.Fields(goTool(t, nil, "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}",
		"./internal/inprocess", "./internal/nav/links", "./internal/testing/testlevel"))
	for _, target := range []struct{ arch, multiply string }{{"arm64", "FMULD"}, {"amd64", "MULSD"}} {
		t.Run(target.arch, func(t *testing.T) {
			env := []string{"GOOS=linux", "GOARCH=" + target.arch, "GOAMD64=v3", "CGO_ENABLED=0"}
			multiplies, function := 0, ""
			for line := range strings.Lines(goTool(t, env, append([]string{"build", "-gcflags=-S"}, packages...)...)) {
				if name, _, found := strings.Cut(line, " STEXT"); found {
					function = filepath.Base(name)
				}
				if !strings.Contains(line, "MUL") && !strings.Contains(line, "FM") && !strings.Contains(line, "FNM") && !strings.Contains(line, "\tmath.") {
					continue
				}
				switch m := instruction.FindStringSubmatch(line); {
				case m == nil:
				case m[2] == target.multiply:
					multiplies++
				case fused.MatchString(m[2]):
					t.Errorf("%s: %s in %s; wrap the product in float64(), or float32()", filepath.Base(m[1]), m[2], function)
				case unportable.MatchString(m[3]) && function != "detmath.Pow":
					t.Errorf("%s calls %s; use package detmath", function, m[3])
				}
			}
			if multiplies < 100 {
				t.Errorf("the listing has only %d multiplications, so it is not being read properly", multiplies)
			}
		})
	}
}
