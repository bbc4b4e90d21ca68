// Package testsdk builds the native SDKs' packages for this machine, and programs on them, as a user would:
// outside the checkout, and from nothing but the packages.
package testsdk

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/tools/release"
)

// Version is that of the packages.
const Version = "v0.0.0-test"

// Packages is a folder with the release's packages, those that are archives unpacked.
type Packages string

// Build builds the named SDKs in dir.
func Build(ctx context.Context, dir string, sdks ...string) (Packages, error) {
	for name, value := range map[string]string{"DOTNET_NOLOGO": "1", "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
		"DOTNET_GENERATE_ASPNET_CERTIFICATE": "0", "NUGET_PACKAGES": filepath.Join(dir, "nuget")} {
		if err := os.Setenv(name, value); err != nil {
			return "", err
		}
	}
	var written []string
	options := release.Options{Version: Version, SDKs: sdks, SDKPlatforms: []string{runtime.GOOS + "/" + runtime.GOARCH}, Out: dir}
	err := release.Build(ctx, options, func(path string) { written = append(written, path) })
	for _, path := range written {
		if extension := filepath.Ext(path); err == nil && (extension == ".gz" || extension == ".tgz") {
			_, err = Run(ctx, dir, "tar", "-xzf", path)
		}
	}
	return Packages(dir), err
}

// Prefix is the unpacked archive for C and C++.
func (p Packages) Prefix() string {
	return filepath.Join(string(p), "kehai-sdk_"+Version+"_"+runtime.GOOS+"_"+runtime.GOARCH)
}

// Unity is the unpacked package for Unity.
func (p Packages) Unity() string { return filepath.Join(string(p), "package") }

// CompileCpp builds a program of one file, as Unreal would: without exceptions or RTTI.
func (p Packages) CompileCpp(ctx context.Context, source, program string, flags ...string) error {
	lib := filepath.Join(p.Prefix(), "lib")
	_, err := Run(ctx, ".", "c++", append(flags, "-std=c++17", "-fno-exceptions", "-fno-rtti", "-pthread", "-I", filepath.Join(p.Prefix(), "include"),
		source, "-o", program, "-L", lib, "-lkehai", "-Wl,-rpath,"+lib)...)
	return err
}

// CompileCSharp builds the project in dir, into dir/bin/Release/FRAMEWORK.
func (p Packages) CompileCSharp(ctx context.Context, dir string, flags ...string) error {
	_, err := Run(ctx, dir, "dotnet", append([]string{"build", "--disable-build-servers", "--configuration", "Release", "--source", string(p)}, flags...)...)
	return err
}

// Run runs a program in dir, and returns all that it printed. So does its error.
func Run(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), err
}
