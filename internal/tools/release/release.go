// Package release builds what Kehai is handed out as: an archive of static
// programs for each platform, and the files of the container image.
package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	Version   string   `placeholder:"NAME" help:"What --version prints, such as v1.2.3. The default is what git describe says."`
	Platforms []string `name:"platform" default:"linux/amd64,linux/arm64" help:"Each is OS/ARCH."`
	Out       string   `default:"dist" help:"The folder to write in."`
	KeepPaths bool     `help:"Leave this machine's paths in the programs, so as to share Go's cache with ordinary builds."`
}

// A file is one file of an archive or the image.
type file struct {
	path string // with slashes
	mode fs.FileMode
	data []byte
}

// A builder builds from one checkout.
type builder struct {
	Options
	root string
}

// Build writes, in o.Out, an archive for each platform, their SHA256SUMS, and
// for Linux image/ARCH. It calls wrote with each path. Equal sources and options
// give equal archives.
func Build(ctx context.Context, o Options, wrote func(path string)) error {
	root, err := Root(ctx)
	if err != nil {
		return err
	}
	b := &builder{Options: o, root: root}
	if err := b.check(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range b.Platforms {
		archive, err := b.release(ctx, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := archive.writeIn(b.Out); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.data), archive.path)
		wrote(filepath.Join(b.Out, archive.path))
	}
	if err := (file{"SHA256SUMS", 0o644, sums.Bytes()}).writeIn(b.Out); err != nil {
		return err
	}
	wrote(filepath.Join(b.Out, "SHA256SUMS"))
	return nil
}

// check refuses bad options, and finds the version if none was given.
func (b *builder) check(ctx context.Context) error {
	for _, platform := range b.Platforms {
		if !validPlatform.MatchString(platform) {
			return fmt.Errorf("--platform %q: give OS/ARCH, such as linux/arm64", platform)
		}
	}
	if b.Version == "" {
		described, err := b.run(ctx, nil, "git", "describe", "--tags", "--always", "--dirty")
		if err != nil {
			return fmt.Errorf("give --version, since git can't tell: %w", err)
		}
		b.Version = strings.TrimSpace(string(described))
	}
	if !validVersion.MatchString(b.Version) {
		return fmt.Errorf("--version %q: give letters, digits and ._+-, such as v1.2.3", b.Version)
	}
	return nil
}

// release returns one platform's archive. For Linux it also writes the image's files.
func (b *builder) release(ctx context.Context, platform string) (file, error) {
	system, arch, _ := strings.Cut(platform, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	binaries, err := b.compile(ctx, env)
	if err != nil {
		return file{}, err
	}
	licenses, err := b.licenses(ctx, env)
	if err != nil {
		return file{}, err
	}
	name, pack := strings.Join([]string{"kehai", b.Version, system, arch}, "_"), packTar
	switch system {
	case "linux":
		if err := writeImage(filepath.Join(b.Out, "image"), arch, binaries, licenses); err != nil {
			return file{}, err
		}
	case "windows":
		pack = packZip
	}
	return pack(name, append(binaries, licenses...))
}

func (b *builder) compile(ctx context.Context, env []string) ([]file, error) {
	dir, err := os.MkdirTemp("", "kehai-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	_, err = b.run(ctx, env, "go", "build", fmt.Sprint("-trimpath=", !b.KeepPaths),
		"-ldflags", "-s -w -X "+versionVariable+"="+b.Version, "-o", dir+string(filepath.Separator), programs)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var binaries []file
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, file{entry.Name(), 0o755, data})
	}
	return binaries, nil
}

// run runs a program in the checkout, with more variables, and returns its output.
func (b *builder) run(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = b.root, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", program, args[0], err, &stderr)
	}
	return out, nil
}

// writeIn writes the file under dir, and makes the folders between. It sets
// their modes whatever the umask, since the image's user owns none of them.
func (f file) writeIn(dir string) error {
	names := strings.Split(f.path, "/")
	for _, name := range names[:len(names)-1] {
		dir = filepath.Join(dir, name)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.Chmod(dir, 0o755); err != nil {
			return err
		}
	}
	path := filepath.Join(dir, names[len(names)-1])
	if err := os.WriteFile(path, f.data, f.mode); err != nil {
		return err
	}
	return os.Chmod(path, f.mode)
}

// Root returns the top folder of the checkout that the working folder is in.
func Root(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/kehai-mesh/kehai").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("this must run in a checkout of Kehai, with Go installed: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
