// Package release builds what Kehai is handed out as: an archive of static
// programs for each platform, the files of the container image, and the native SDKs.
package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	programs        = "./cmd/..."
	versionVariable = "github.com/kehai-mesh/kehai/internal/base/version.release"
)

var (
	validVersion  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)
	validPlatform = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9]+$`)
)

// Options are the release command's flags.
type Options struct {
	Version      string   `placeholder:"NAME" help:"What --version prints, such as v1.2.3. The default is what git describe says."`
	Platforms    []string `name:"platform" default:"linux/amd64,linux/arm64" help:"Those of the programs, each as OS/ARCH, or none."`
	SDKs         []string `name:"sdk" placeholder:"NAME" help:"The SDKs to build too: cpp (for C as well), csharp, unity. They need C compilers, and csharp the .NET 8 SDK."`
	SDKPlatforms []string `name:"sdk-platform" default:"linux/amd64,linux/arm64,windows/amd64" help:"Those of the SDKs' library."`
	Out          string   `default:"dist" help:"The folder to write in."`
	KeepPaths    bool     `help:"Leave this machine's paths in the programs, so as to share Go's cache with ordinary builds."`
}

// A file is one file of an archive or the image.
type file struct {
	path string // with slashes
	mode fs.FileMode
	data []byte
}

// A builder builds from one checkout. After its first error, it runs and writes nothing more.
type builder struct {
	Options
	root string
	err  error
}

// check notes err, unless there was an earlier one.
func (b *builder) check(err error) { b.err = cmp.Or(b.err, err) }

// Build writes, in o.Out, an archive for each platform, the SDKs, their SHA256SUMS, and
// for Linux image/ARCH. It calls wrote with each path. Equal sources, options and compilers
// give equal archives, but for NuGet's.
func Build(ctx context.Context, o Options, wrote func(path string)) error {
	root, err := Root(ctx)
	if err != nil {
		return err
	}
	b := &builder{Options: o, root: root}
	if err := b.checkOptions(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	publish := func(archive file) {
		if b.write(b.Out, archive); b.err == nil {
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.data), archive.path)
			wrote(filepath.Join(b.Out, archive.path))
		}
	}
	for _, platform := range b.Platforms {
		if publish(b.release(ctx, platform)); b.err != nil {
			return fmt.Errorf("%s: %w", platform, b.err)
		}
	}
	b.releaseSDKs(ctx, publish)
	if b.write(b.Out, file{"SHA256SUMS", 0o644, sums.Bytes()}); b.err != nil {
		return b.err
	}
	wrote(filepath.Join(b.Out, "SHA256SUMS"))
	return nil
}

// checkOptions refuses bad options, and finds the version if none was given.
func (b *builder) checkOptions(ctx context.Context) error {
	if slices.Equal(b.Platforms, []string{"none"}) {
		b.Platforms = nil
	}
	for _, platform := range b.Platforms {
		if !validPlatform.MatchString(platform) {
			return fmt.Errorf("--platform %q: give OS/ARCH, such as linux/arm64", platform)
		}
	}
	if b.Version == "" {
		b.Version = strings.TrimSpace(string(b.run(ctx, nil, "git", "describe", "--tags", "--always", "--dirty")))
		if b.err != nil {
			return fmt.Errorf("give --version, since git can't tell: %w", b.err)
		}
	}
	if !validVersion.MatchString(b.Version) {
		return fmt.Errorf("--version %q: give letters, digits and ._+-, such as v1.2.3", b.Version)
	}
	return b.checkSDKOptions()
}

// release returns one platform's archive. For Linux it also writes the image's files.
func (b *builder) release(ctx context.Context, platform string) file {
	system, arch, _ := strings.Cut(platform, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	binaries, licenses := b.compile(ctx, env), b.licenses(ctx, env, programs)
	if system == "linux" && b.err == nil {
		b.writeImage(arch, binaries, licenses)
	}
	readme := file{"README.md", 0o644, []byte(strings.ReplaceAll(programsReadme, "VERSION", b.Version))}
	archive, err := pack(strings.Join([]string{"kehai", b.Version, system, arch}, "_"), system, slices.Concat(binaries, licenses, b.sample(), []file{readme}))
	b.check(err)
	return archive
}

func (b *builder) compile(ctx context.Context, env []string) (binaries []file) {
	b.inTemporaryFolder(func(dir string) {
		b.run(ctx, env, "go", "build", fmt.Sprint("-trimpath=", !b.KeepPaths),
			"-ldflags", "-s -w -X "+versionVariable+"="+b.Version, "-o", dir+string(filepath.Separator), programs)
		entries, err := os.ReadDir(dir)
		b.check(err)
		for _, entry := range entries {
			binaries = append(binaries, file{entry.Name(), 0o755, b.read(filepath.Join(dir, entry.Name()))})
		}
	})
	return binaries
}

// run runs a program in the checkout, with more variables, and returns its output.
func (b *builder) run(ctx context.Context, env []string, program string, args ...string) []byte {
	if b.err != nil {
		return nil
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = b.root, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		b.err = fmt.Errorf("%s %s: %w\n%s%s", program, args[0], err, out, &stderr)
	}
	return out
}

func (b *builder) read(path string) []byte {
	data, err := os.ReadFile(path)
	b.check(err)
	return data
}

// write writes a file under dir, and makes the folders between. It sets
// their modes whatever the umask, since the image's user owns none of them.
func (b *builder) write(dir string, f file) {
	if b.err != nil {
		return
	}
	names := strings.Split(f.path, "/")
	for _, name := range names[:len(names)-1] {
		dir = filepath.Join(dir, name)
		b.check(os.MkdirAll(dir, 0o755))
		b.check(os.Chmod(dir, 0o755))
	}
	path := filepath.Join(dir, names[len(names)-1])
	b.check(os.WriteFile(path, f.data, f.mode))
	b.check(os.Chmod(path, f.mode))
}

// Root returns the top folder of the checkout that the working folder is in.
func Root(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/kehai-mesh/kehai").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("this must run in a checkout of Kehai, with Go installed: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
