package docs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// The addresses that the pages use. Each page gets servers of its own, on other ports.
const (
	usualNATS  = "127.0.0.1:4222"
	usualRedis = "127.0.0.1:6379"
)

// tutorial is the one page that must work in an empty folder.
const tutorial = "docs/getting-started.md"

var startsAServer = regexp.MustCompile(`kehai (serve|demo)\b`)

// Each page's blocks run from top to bottom, in one shell and a folder of its own.
func TestThePagesRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds and runs programs")
	}
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/...", "./examples/zone")
	install.Dir, install.Env = testenv.Root(t), append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := makeFiles(t, bin)

	for _, p := range manual(t) {
		blocks := slices.DeleteFunc(p.blocks, func(b block) bool { return b.notRun != "" })
		if !slices.ContainsFunc(blocks, func(b block) bool { return b.language == "sh" }) {
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			needTools(t, blocks)
			s := newShell(t, bin)
			if p.path != tutorial {
				testenv.Check(t, os.CopyFS(s.dir, os.DirFS(files)))
			}
			if !slices.ContainsFunc(blocks, func(b block) bool { return b.language == "sh" && startsAServer.MatchString(b.text) }) {
				startHarbor(t, s)
			}
			defer func() { testenv.Check(t, s.stop()) }()
			for _, b := range blocks {
				if err := s.follow(b); err != nil {
					t.Fatalf("%s: %v\n%s", b.where, err, s.output.String())
				}
			}
		})
	}
}

// needTools skips a page whose commands name a tool that this machine lacks.
func needTools(t *testing.T, blocks []block) {
	for _, tool := range tools {
		if slices.ContainsFunc(blocks, func(b block) bool { return b.language == "sh" && slices.Contains(strings.Fields(b.text), tool) }) {
			testenv.Program(t, tool)
		}
	}
}

// makeFiles returns a folder of the files that the pages' commands name.
func makeFiles(t *testing.T, bin string) string {
	s := newShell(t, bin)
	testenv.Check(t, os.CopyFS(s.dir, os.DirFS("testdata/harbor")))
	testenv.Check(t, os.CopyFS(filepath.Join(s.dir, "examples/zone"), os.DirFS("../examples/zone")))
	testenv.Check(t, s.follow(readPage(t, "docs/world-file.md").blocks[0]))
	if err := s.run(string(testenv.Must(os.ReadFile("testdata/harbor/make.sh"))(t))); err != nil {
		t.Fatalf("make.sh: %v\n%s", err, s.output.String())
	}
	return s.dir
}

// startHarbor gives a shell what cli.md says that the examples assume: a running world, and variables that name it.
func startHarbor(t *testing.T, s *shell) {
	world := testenv.Must(config.Load(filepath.Join(s.dir, "harbor.yaml"), ""))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: world}))(t)
	t.Cleanup(cluster.Close)
	s.nats, s.redis = strings.TrimPrefix(cluster.NATS().URL, "nats://"), strings.TrimPrefix(cluster.RedisURL(), "redis://")
	testenv.Check(t, s.run("export KEHAI_NATS=nats://"+s.nats+" KEHAI_WORLD=harbor; kehai put agents.csv"))
}

// follow does with a block what a reader would.
func (s *shell) follow(b block) error {
	text := strings.NewReplacer(usualNATS, s.nats, usualRedis, s.redis).Replace(b.text)
	switch {
	case b.file != "":
		return os.WriteFile(filepath.Join(s.dir, b.file), []byte(text), 0o644)
	case b.language == "text":
		return shows(s.output.String(), text)
	case b.language != "sh":
		return nil
	}
	if address := foreignAddress(b.text); address != "" {
		return fmt.Errorf("tests reach only their own servers, and not %s: mark the block as not run", address)
	}
	if b.inTheClone {
		text = fmt.Sprintf("cd %q\n%scd %q", s.root, text, s.dir)
	}
	s.output.Reset()
	return s.run(text)
}

var address = regexp.MustCompile(`://[^\s/]+|\d+\.\d+\.\d+\.\d+(:\d+)?`)

func foreignAddress(commands string) string {
	for _, found := range address.FindAllString(commands, -1) {
		if host := strings.TrimPrefix(found, "://"); host != usualNATS && host != usualRedis {
			return host
		}
	}
	return ""
}

// shows checks that each wanted line is a line of the output. Spacing and order are free, and "..." stands for anything.
func shows(output, want string) (err error) {
	for line := range strings.Lines(want) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), `\.\.\.`, ".*")
		if !regexp.MustCompile(`(?m)^ *` + strings.ReplaceAll(pattern, " ", " +") + ` *$`).MatchString(output) {
			err = errors.Join(err, fmt.Errorf("no line of the output is %q", strings.TrimSpace(line)))
		}
	}
	return err
}

func TestOutputIsHeldToWholeLines(t *testing.T) {
	const output = "path    complete\nlength  40.359\n"
	testenv.Check(t, shows(output, "length 40...\npath complete\n"))
	testenv.ErrorHas(t, shows(output, "length 40\npath partial\n"), "length 40", "path partial")
}

// No block slips past these tests by its language, or by having none.
func TestEveryBlockIsCheckedOrSaysWhyNot(t *testing.T) {
	for _, p := range manual(t) {
		for i, b := range p.blocks {
			usedLater := b.file != "" && (p.path == "docs/world-file.md" && i == 0 || slices.ContainsFunc(p.blocks[i+1:], func(later block) bool {
				return later.language == "sh" && (strings.Contains(later.text, b.file) || later.notRun == "" && strings.Contains(later.text, "go run ."))
			}))
			switch {
			case b.notRun != "" || usedLater || b.language == "sh" || b.language == "go" && !isProgram(b):
			case b.language == "text" && i > 0 && p.blocks[i-1].language == "sh" && p.blocks[i-1].notRun == "":
			case b.language == "" && !commandLine.MatchString(b.text):
			default:
				t.Errorf("%s: nothing checks this block; see CONTRIBUTING.md", b.where)
			}
		}
	}
}

var commandLine = regexp.MustCompile(`(?m)^(\$ )?(kehai|go) `)
