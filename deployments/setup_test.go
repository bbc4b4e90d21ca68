package deployments

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/release"
)

const (
	testVersion = "v0.0.0-test"
	// archiveName is that of the release archive for this machine, and of the folder in it.
	archiveName = "kehai_" + testVersion + "_" + runtime.GOOS + "_" + runtime.GOARCH
)

var (
	update = flag.Bool("update", false, "rewrite the generated files")

	programs = []string{"coordinator", "kehai", "pathfinder-worker", "propagator-worker"}

	scratch      string // a folder that lasts as long as the tests
	buildRelease = sync.OnceValue(func() error {
		// Built as this test was, it shares the test's compiled packages.
		_, source, _, _ := runtime.Caller(0)
		return release.Build(context.Background(), release.Options{
			Version: testVersion, Platforms: []string{runtime.GOOS + "/" + runtime.GOARCH}, Out: scratch, KeepPaths: filepath.IsAbs(source),
		}, func(string) {})
	})
	buildNATS = sync.OnceValue(func() error {
		_, err := try(nil, "go", "build", "-ldflags=-s", "-o", filepath.Join(scratch, "nats-server"), "github.com/nats-io/nats-server/v2")
		return err
	})
)

func TestMain(m *testing.M) { testenv.MainWithScratch(m, "kehai-deployments", &scratch) }

// dist returns the folder of a release built for this machine.
func dist(t *testing.T) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "the image's programs run only on Linux")
	}
	testenv.Check(t, buildRelease())
	return scratch
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func write(t *testing.T, path, content string) {
	t.Helper()
	testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Check(t, os.WriteFile(path, []byte(content), 0o644))
}

// try runs a program with more variables, and returns its standard output. Its
// error holds both outputs. Nothing in the environment leads the program to a
// cluster or a world of the user's.
func try(env []string, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	for _, variable := range os.Environ() {
		if prefix, _, _ := strings.Cut(variable, "_"); prefix != "KEHAI" && prefix != "HELM" && prefix != "KUBERNETES" {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Env = append(append(cmd.Env, "KUBECONFIG="+os.DevNull), env...)
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// run is try for a program that must succeed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return testenv.Must(try(nil, testenv.Program(t, program), args...))(t)
}
