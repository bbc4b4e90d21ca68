package release

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	semantic    = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	notSemantic = regexp.MustCompile(`[^0-9A-Za-z-]`)
)

// semanticVersion gives a release's name as NuGet and Unity want it.
func semanticVersion(version string) string {
	if version = strings.TrimPrefix(version, "v"); semantic.MatchString(version) {
		return version
	}
	return "0.0.0-v" + notSemantic.ReplaceAllString(version, "-")
}

// csharpExtras returns the README and the licences. Those of the platform that links most cover the others.
func (b *builder) csharpExtras(libraries []library) []file {
	fullest := slices.MaxFunc(libraries, func(a, b library) int { return len(a.licenses[1].data) - len(b.licenses[1].data) })
	return append([]file{b.readme("sdk-csharp.md")}, fullest.licenses...)
}

// nugetPackage builds in a copy of the project, so that the checkout stays clean.
func (b *builder) nugetPackage(ctx context.Context, libraries []library) file {
	version := semanticVersion(b.Version)
	files := append(b.csharpExtras(libraries), b.sample()...)
	for _, l := range libraries {
		files = append(files, file{"runtimes/" + l.nuget + "/native/" + l.library, 0o755, l.data})
	}
	packed := file{path: "Kehai." + version + ".nupkg", mode: 0o644}
	b.inTemporaryFolder(func(dir string) {
		for _, f := range files {
			f.path = "package/" + f.path
			b.write(dir, f)
		}
		for _, f := range b.folder("sdk/csharp", ".") {
			b.write(dir, f)
		}
		b.run(ctx, nil, "dotnet", "pack", filepath.Join(dir, "Kehai.csproj"), "--disable-build-servers", "-p:Version="+version, "--output", dir)
		packed.data = b.read(filepath.Join(dir, packed.path))
	})
	return packed
}

const unityManifest = `{
  "name": "com.kehai.sdk",
  "version": %q,
  "displayName": "Kehai",
  "description": "Paths, influence maps, spatial queries and crowds for game servers, in-process or on a cluster.",
  "unity": "2021.3",
  "license": "MIT",
  "dependencies": {"com.unity.modules.ai": "1.0.0"}
}
`

// unityPlugin has a native library loaded by one system's editor and players, and by no others.
const unityPlugin = `PluginImporter:
  serializedVersion: 2
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {}
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: x86_64
        DefaultValueInitialized: true
        OS: %s
  - first:
      Standalone: %s
    second:
      enabled: 1
      settings:
        CPU: x86_64
`

// unityPackage is a tarball for Unity's package manager, which ignores whatever has no .meta file.
func (b *builder) unityPackage(libraries []library) file {
	version := semanticVersion(b.Version)
	files := slices.Concat(b.folder("sdk/csharp/Runtime", "Runtime"), b.folder("sdk/csharp/Editor", "Editor"), b.csharpExtras(libraries),
		[]file{{"package.json", 0o644, fmt.Appendf(nil, unityManifest, version)}})
	importers := map[string]string{}
	for _, l := range libraries {
		if l.unity != "" {
			plugin := "Plugins/" + l.unity + "/" + l.library
			files = append(files, file{plugin, 0o755, l.data})
			importers[plugin] = fmt.Sprintf(unityPlugin, map[string]string{"Linux64": "Linux", "Win64": "Windows"}[l.unity], l.unity)
		}
	}
	for _, f := range files {
		importers[f.path] += ""
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			importers[dir] = "folderAsset: yes\n"
		}
	}
	for asset, importer := range importers {
		// A GUID that depends only on the path keeps a project's references through an upgrade.
		guid := sha256.Sum256([]byte("com.kehai.sdk/" + asset))
		files = append(files, file{asset + ".meta", 0o644, fmt.Appendf(nil, "fileFormatVersion: 2\nguid: %x\n%s", guid[:16], importer)})
	}
	for _, f := range b.sample() {
		f.path = "Samples~/" + f.path // Unity imports nothing from a folder whose name ends so
		files = append(files, f)
	}
	archive, err := pack("package", "", files)
	b.check(err)
	archive.path = "com.kehai.sdk-" + version + ".tgz"
	return archive
}
