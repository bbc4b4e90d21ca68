package tests

import (
	"debug/buildinfo"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/conformance"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testsdk"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t,
		conformance.Driver{Name: "cpp", Command: func(t *testing.T) *exec.Cmd { return cpp(t) }},
		conformance.Driver{Name: "csharp", Command: func(t *testing.T) *exec.Cmd { return dotnet(t) }})
}

func TestEachLanguagesOwnChecks(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(*testing.T, ...string) *exec.Cmd{"cpp": cpp, "dotnet": dotnet, "mono": mono, "boehm": boehm} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := program(t, "check")
			cmd.Dir = filepath.Join(packages(t).Prefix(), "sample")
			// mono-boehm adds a line of its own at the end of any program that had threads.
			verdict, _, _ := strings.Cut(output(t, cmd), "\n")
			testenv.Equal(t, verdict, testsdk.Version+" passed")
		})
	}
}

func TestTheLibraryLinksNoServerAndHasItsLicences(t *testing.T) {
	t.Parallel()
	prefix := packages(t).Prefix()
	licenses := string(testenv.Must(os.ReadFile(filepath.Join(prefix, "THIRD_PARTY_LICENSES.txt")))(t))
	for _, dep := range testenv.Must(buildinfo.ReadFile(filepath.Join(prefix, "lib", "libkehai.so")))(t).Deps {
		if strings.Contains(dep.Path, "nats-server") || strings.Contains(dep.Path, "redis") {
			t.Errorf("libkehai links %s", dep.Path)
		}
		if !strings.Contains(licenses, "==== "+dep.Path+"/") {
			t.Errorf("the licence of %s is missing", dep.Path)
		}
	}
	if readme := testenv.Must(os.ReadFile(filepath.Join(prefix, "README.md")))(t); strings.Contains(string(readme), ".md)") {
		t.Error("the README links to pages that are not in the archive")
	}
}

func TestEveryAssetOfTheUnityPackageHasAMetaFile(t *testing.T) {
	t.Parallel()
	folder, guids := os.DirFS(packages(t).Unity()), map[string]bool{}
	testenv.Check(t, fs.WalkDir(folder, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." || strings.HasSuffix(path, ".meta") || strings.Contains(path, "~") {
			return err
		}
		guid := strings.Split(string(testenv.Must(fs.ReadFile(folder, path+".meta"))(t)), "\n")[1]
		if guids[guid] || len(guid) != len("guid: ")+32 {
			t.Errorf("%s has a bad or repeated %s", path, guid)
		}
		guids[guid] = true
		if extension := filepath.Ext(path); (extension == ".json" || extension == ".asmdef") && !json.Valid(testenv.Must(fs.ReadFile(folder, path))(t)) {
			t.Errorf("%s is not JSON", path)
		}
		return nil
	}))
}

func TestUnitysNavmeshImports(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "navmesh.obj")
	output(t, mono(t, "export", path))
	level := testenv.Must(importer.Import(path, importer.Options{}))(t)
	testenv.Equal(t, slices.Sorted(slices.Values(level.Areas())), []string{"deep_water", "walkable"})
	if box := level.Bounds(); level.NumComponents() != 1 || math.Round(level.GroundArea()) != 160 || box.Min.X != -8 || box.Min.Y != 0.25 {
		t.Errorf("the level has %d parts and %v square metres, in %v", level.NumComponents(), level.GroundArea(), box)
	}
}
