// Package tests tests the native SDKs as their users get them: from the release's packages, which are built once.
package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	_ "github.com/kehai-mesh/kehai/internal/libkehai" // so that a change to the library is no cached pass
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testsdk"
)

var scratch string // a folder that lasts as long as the tests

func TestMain(m *testing.M) { testenv.MainWithScratch(m, "kehai-sdk", &scratch) }

var buildPackages = sync.OnceValues(func() (testsdk.Packages, error) {
	sdks := []string{"cpp", "unity"}
	if _, err := exec.LookPath("dotnet"); err == nil {
		sdks = append(sdks, "csharp")
	}
	return testsdk.Build(context.Background(), filepath.Join(scratch, "dist"), sdks...)
})

// packages returns them, if this machine has a C compiler and those other programs.
func packages(t *testing.T, programs ...string) testsdk.Packages {
	t.Helper()
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "the native SDKs are tested only on Linux")
	}
	for _, program := range append(programs, "gcc") {
		testenv.Program(t, program)
	}
	return testenv.Must(buildPackages())(t)
}

// copySources copies a folder of this package to the scratch folder. Reading it here also makes go test watch it.
func copySources(folder string) (string, error) {
	dir := filepath.Join(scratch, folder)
	return dir, os.CopyFS(dir, os.DirFS(folder))
}

// buildCpp builds one program of the checks and the conformance driver, with sanitizers.
var buildCpp = sync.OnceValues(func() (string, error) {
	p, _ := buildPackages()
	dir, err := copySources("cpp")
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, "tests")
	return program, p.CompileCpp(context.Background(), filepath.Join(dir, "main.cpp"), program, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
})

func cpp(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	packages(t, "c++")
	return exec.Command(testenv.Must(buildCpp())(t), args...)
}

// buildCSharp builds the same for C#: for .NET on the NuGet package, and for Mono of the Unity package's sources.
var buildCSharp = sync.OnceValues(func() (string, error) {
	p, _ := buildPackages()
	dir, err := copySources("csharp")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin", "Release"), p.CompileCSharp(context.Background(), dir, "-p:UnityPackage="+p.Unity())
})

func dotnet(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	packages(t, "dotnet")
	return exec.Command("dotnet", append([]string{filepath.Join(testenv.Must(buildCSharp())(t), "net8.0", "Tests.dll")}, args...)...)
}

func mono(t *testing.T, args ...string) *exec.Cmd { return onMono(t, "mono", args) }

// boehm is Mono with the collector that Unity has.
func boehm(t *testing.T, args ...string) *exec.Cmd { return onMono(t, "mono-boehm", args) }

func onMono(t *testing.T, mono string, args []string) *exec.Cmd {
	t.Helper()
	p := packages(t, "dotnet", mono)
	cmd := exec.Command(mono, append([]string{filepath.Join(testenv.Must(buildCSharp())(t), "netstandard2.1", "Tests.dll")}, args...)...)
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(p.Unity(), "Plugins", "Linux64"))
	return cmd
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaints)
	}
	return string(out)
}
