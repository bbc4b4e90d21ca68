// Package testnode makes Node projects that use the TypeScript SDK as a user's would: outside the
// checkout, and from the tarball of npm pack.
package testnode

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A Project is a folder in which the SDK is installed.
type Project struct {
	t   *testing.T
	Dir string
	// Tools is the SDK's own node_modules, which has the compiler and Node's types.
	Tools string
}

// Install returns a new project, with copies of some files that are named from the top of the repository.
func Install(t *testing.T, files ...string) *Project {
	t.Helper()
	if testing.Short() {
		t.Skip("a short run leaves Node out")
	}
	testenv.Program(t, "npm")
	root := testenv.Root(t)
	sdk := filepath.Join(root, "sdk", "typescript")
	p := &Project{t: t, Dir: t.TempDir(), Tools: filepath.Join(sdk, "node_modules")}
	if _, err := os.Stat(p.Tools); err != nil {
		testenv.Missing(t, "the TypeScript SDK's packages are not installed: run npm ci in sdk/typescript")
	}
	// Packing compiles, so it is done in a copy, which no other test is reading.
	source := &Project{t: t, Dir: t.TempDir()}
	testenv.Check(t, os.CopyFS(filepath.Join(source.Dir, "src"), os.DirFS(filepath.Join(sdk, "src"))))
	testenv.Check(t, os.Symlink(p.Tools, filepath.Join(source.Dir, "node_modules")))
	source.copy(sdk, "package.json", "tsconfig.json", "README.md", "LICENSE")
	source.Run("npm", "pack", "--pack-destination", p.Dir)

	p.Write("package.json", []byte(`{"type": "module"}`))
	tarballs := testenv.Must(filepath.Glob(filepath.Join(p.Dir, "*.tgz")))(t)
	p.Run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarballs[0])
	p.copy(root, files...)
	return p
}

func (p *Project) copy(dir string, files ...string) {
	for _, file := range files {
		p.Write(filepath.Base(file), testenv.Must(os.ReadFile(filepath.Join(dir, file)))(p.t))
	}
}

// Write adds a file.
func (p *Project) Write(name string, content []byte) {
	testenv.Check(p.t, os.WriteFile(filepath.Join(p.Dir, name), content, 0o600))
}

// Command returns what runs a program in the project's folder.
func (p *Project) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(p.t, program), args...)
	cmd.Dir = p.Dir
	return cmd
}

// Run runs a program in the project's folder, and returns what it prints.
func (p *Project) Run(program string, args ...string) string {
	p.t.Helper()
	out, err := p.Command(program, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}
