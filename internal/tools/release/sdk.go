package release

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const libraryPackage = "./sdk/c"

// An sdkPlatform is one that libkehai is built for.
type sdkPlatform struct {
	library       string // the file's name
	crossCompiler string // used unless it is this machine's platform
	nuget         string // its runtime identifier
	unity         string // its build target, or "" if Unity has none
}

var sdkPlatforms = map[string]sdkPlatform{
	"linux/amd64":   {"libkehai.so", "x86_64-linux-gnu-gcc", "linux-x64", "Linux64"},
	"linux/arm64":   {"libkehai.so", "aarch64-linux-gnu-gcc", "linux-arm64", ""},
	"windows/amd64": {"kehai.dll", "x86_64-w64-mingw32-gcc", "win-x64", "Win64"},
}

// A library is libkehai, built for one platform.
type library struct {
	sdkPlatform
	data     []byte
	imports  []byte // on Windows, the import library
	licenses []file
}

func isCross(platform string) bool { return platform != runtime.GOOS+"/"+runtime.GOARCH }

// checkSDKOptions also looks for the tools, since the first library takes minutes.
func (b *builder) checkSDKOptions() error {
	var tools []string
	for _, sdk := range b.SDKs {
		if !slices.Contains([]string{"cpp", "csharp", "unity"}, sdk) {
			return fmt.Errorf("--sdk %q: give cpp, csharp or unity", sdk)
		}
		if sdk == "csharp" {
			tools = append(tools, "dotnet")
		}
	}
	if len(b.SDKs) == 0 {
		return nil
	}
	for _, platform := range b.SDKPlatforms {
		p, ok := sdkPlatforms[platform]
		if !ok {
			return fmt.Errorf("--sdk-platform %q: give one of %s", platform, strings.Join(slices.Sorted(maps.Keys(sdkPlatforms)), ", "))
		}
		if isCross(platform) {
			tools = append(tools, p.crossCompiler)
		}
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on PATH: install it, or narrow --sdk or --sdk-platform", tool)
		}
	}
	return nil
}

func (b *builder) releaseSDKs(ctx context.Context, publish func(file)) {
	if len(b.SDKs) == 0 || len(b.SDKPlatforms) == 0 {
		return
	}
	var libraries []library
	for _, platform := range b.SDKPlatforms {
		l := b.compileLibrary(ctx, platform)
		if libraries = append(libraries, l); slices.Contains(b.SDKs, "cpp") {
			publish(b.cppArchive(platform, l))
		}
	}
	if slices.Contains(b.SDKs, "csharp") {
		publish(b.nugetPackage(ctx, libraries))
	}
	if slices.Contains(b.SDKs, "unity") {
		publish(b.unityPackage(libraries))
	}
}

func (b *builder) compileLibrary(ctx context.Context, platform string) library {
	system, arch, _ := strings.Cut(platform, "/")
	l := library{sdkPlatform: sdkPlatforms[platform]}
	env, dlltool := []string{"CGO_ENABLED=1", "GOOS=" + system, "GOARCH=" + arch}, "dlltool"
	if isCross(platform) {
		env, dlltool = append(env, "CC="+l.crossCompiler), strings.TrimSuffix(l.crossCompiler, "gcc")+dlltool
	}
	external := "-soname," + l.library
	if system == "windows" {
		external = "--no-insert-timestamp"
	}
	linking := "-s -w -X " + versionVariable + "=" + b.Version + " -extldflags=-Wl," + external
	b.inTemporaryFolder(func(dir string) {
		path := filepath.Join(dir, l.library)
		b.run(ctx, env, "go", "build", "-trimpath", "-buildmode=c-shared", "-ldflags", linking, "-o", path, libraryPackage)
		if l.data = b.read(path); system == "windows" {
			b.write(dir, file{"kehai.def", 0o644, b.exportList()})
			b.run(ctx, nil, dlltool, "--input-def", filepath.Join(dir, "kehai.def"), "--output-lib", filepath.Join(dir, "kehai.lib"),
				"--temp-prefix", filepath.Join(dir, "kehai"))
			l.imports = b.read(filepath.Join(dir, "kehai.lib"))
		}
	})
	l.licenses = b.licenses(ctx, env, libraryPackage)
	return l
}

var exported = regexp.MustCompile(`(?m)^//export (\w+)`)

// exportList returns the module definition from which a Windows import library is made.
func (b *builder) exportList() []byte {
	list := []byte("LIBRARY kehai.dll\nEXPORTS\n")
	for _, match := range exported.FindAllSubmatch(b.read(filepath.Join(b.root, libraryPackage, "exports.go")), -1) {
		list = fmt.Appendf(list, "%s\n", match[1])
	}
	return list
}

// cppArchive is laid out as an install prefix, where CMake looks.
func (b *builder) cppArchive(platform string, l library) file {
	system, arch, _ := strings.Cut(platform, "/")
	files := []file{{"lib/" + l.library, 0o755, l.data}}
	if system == "windows" {
		files = []file{{"bin/" + l.library, 0o755, l.data}, {"lib/kehai.lib", 0o644, l.imports}}
	}
	files = slices.Concat(files, b.folder("sdk/c/include", "include"), b.folder("sdk/cpp/include", "include"), b.folder("sdk/cpp/cmake", "lib/cmake/kehai"),
		b.sample(), l.licenses, []file{b.readme("sdk-cpp.md", "sdk-c.md")})
	archive, err := pack(strings.Join([]string{"kehai-sdk", b.Version, system, arch}, "_"), system, files)
	b.check(err)
	return archive
}
