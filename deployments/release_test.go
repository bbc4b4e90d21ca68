package deployments

import (
	"crypto/x509"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

const module = "github.com/kehai-mesh/kehai"

// isServer reports whether a module or package belongs to the embedded servers.
func isServer(path string) bool {
	return strings.Contains(path, "nats-server") || strings.Contains(path, "miniredis")
}

func TestTheArchiveWorksOutsideTheCheckout(t *testing.T) {
	out, elsewhere := dist(t), t.TempDir()
	run(t, "env", "-C", out, "sha256sum", "--check", "SHA256SUMS")
	run(t, "tar", "-xzf", filepath.Join(out, archiveName+".tar.gz"), "-C", elsewhere)
	dir := filepath.Join(elsewhere, archiveName)
	licenses := read(t, dir, "THIRD_PARTY_LICENSES.txt")
	if read(t, dir, "LICENSE") != read(t, "../LICENSE") {
		t.Error("the archive's LICENSE is not Kehai's")
	}
	for _, work := range []string{"==== Go ====", "three.js authors", "Bigelow & Holmes"} {
		if !strings.Contains(licenses, work) {
			t.Errorf("the licences lack %q", work)
		}
	}
	for _, name := range programs {
		path := filepath.Join(dir, name)
		if got := run(t, path, "--version"); got != name+" "+testVersion+"\n" {
			t.Errorf("%s --version prints %q", name, got)
		}
		binary := testenv.Must(elf.Open(path))(t)
		if binary.Section(".interp") != nil {
			t.Errorf("%s is not static", name)
		}
		testenv.Check(t, binary.Close())
		servers := false
		for _, dep := range testenv.Must(buildinfo.ReadFile(path))(t).Deps {
			servers = servers || isServer(dep.Path)
			if !strings.Contains(licenses, "==== "+dep.Path+"/") {
				t.Errorf("%s links %s, whose licence is missing", name, dep.Path)
			}
		}
		if servers != (name == "kehai") {
			t.Errorf("%s links the embedded servers: %t", name, servers)
		}
	}

	if !strings.Contains(read(t, dir, "README.md"), testVersion) {
		t.Error("the archive's README does not name its release")
	}
	path := "path --config sample/town.yaml --from=22,0,120 --to=278,0,120"
	if !strings.Contains(read(t, dir, "README.md"), path) {
		t.Errorf("the README does not show %q", path)
	}
	run(t, "env", append([]string{"-i", "-C", dir, "./kehai"}, strings.Fields(path)...)...)

	var summary struct{ Agents, Ticks int }
	output := run(t, "env", "-i", "-C", dir, "./kehai", "demo", "--npcs=100", "--duration=2s", "--json")
	if err := json.Unmarshal([]byte(output), &summary); err != nil || summary.Agents < 100 || summary.Ticks == 0 {
		t.Errorf("the demo printed %s (%v)", output, err)
	}
}

func TestAnotherModuleImportsTheClientWithoutTheServers(t *testing.T) {
	t.Parallel()
	root, dir := testenv.Root(t), t.TempDir()
	// Kehai's own requirements stand in for go mod tidy, which needs the network.
	requirements := strings.Replace(read(t, root, "go.mod"), module, "example.com/game", 1)
	write(t, filepath.Join(dir, "go.mod"), requirements+"\nrequire "+module+" v0.0.0\nreplace "+module+" => \""+root+"\"\n")
	write(t, filepath.Join(dir, "go.sum"), read(t, root, "go.sum"))
	write(t, filepath.Join(dir, "game.go"), "package game\n\nimport \""+module+"/pkg/client\"\n\nvar Connect = client.Connect\n")
	run(t, "go", "build", "-C", dir, ".")
	packages := run(t, "go", "list", "-C", dir, "-deps", ".")
	if !strings.Contains(packages, "nats.go") || isServer(packages) || strings.Contains(packages, "go-redis") {
		t.Errorf("the game links:\n%s", packages)
	}
}

func TestTheImageBuilds(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "buildah")
	if os.Geteuid() != 0 {
		testenv.Missing(t, "only root can mount the image and run its programs by chroot")
	}
	context, storage := filepath.Join(dist(t), "image"), t.TempDir()
	buildah := func(args ...string) string {
		common := []string{"--storage-driver=vfs", "--root", filepath.Join(storage, "root"), "--runroot", filepath.Join(storage, "run")}
		return strings.TrimSpace(run(t, "buildah", append(common, args...)...))
	}
	buildah("build", "--isolation=chroot", "--platform=linux/"+runtime.GOARCH, "--file=Dockerfile", "--tag=kehai:test", context)
	settings := strings.Fields(buildah("inspect", "--format={{.OCIv1.Config.User}} {{index .OCIv1.Config.Env 0}}", "kehai:test"))
	if len(settings) != 2 || settings[0] != "65532:65532" {
		t.Fatalf("the image's user and variables are %v", settings)
	}

	// With only the image's files, user and PATH.
	root := buildah("mount", buildah("from", "--pull-never", "kehai:test"))
	inImage := []string{"-i", settings[1], testenv.Program(t, "chroot"), "--userspec=" + settings[0], root}
	for _, name := range programs {
		if got := run(t, "env", append(inImage, name, "--version")...); !strings.Contains(got, testVersion) {
			t.Errorf("%s --version prints %q", name, got)
		}
	}
	for _, writable := range []string{"/data", "/state"} {
		run(t, "env", append(inImage, "kehai", "demo", "--export", writable)...)
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, root, "etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("the image trusts no authority")
	}
}
