package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A transcript is what a command has written so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// await waits until text has been written, and takes all that has.
func (s *transcript) await(t *testing.T, text string) (written string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if written = s.text.String(); !strings.Contains(written, text) {
			return fmt.Errorf("%q is not in %q", text, written)
		}
		s.text.Reset()
		return nil
	})
	return written
}

// runServe runs kehai serve on the yard's world file until the test ends. It returns the flags that name the world, and the log.
func (y yard) runServe(flags ...string) (running string, log *transcript) {
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	y.t.Cleanup(serving.Wait)
	y.t.Cleanup(stop)
	out, log := new(transcript), new(transcript)
	serving.Go(func() {
		Main(ctx, append([]string{"serve", "--config", filepath.Join(y.dir, "yard.yaml")}, flags...), out, log)
	})
	log.await(y.t, "Serving")
	_, address, _ := strings.Cut(out.await(y.t, "nats://"), "nats://")
	return " --nats nats://" + address[:strings.IndexAny(address, "\"\n")] + " --world yard", log
}

// awaitStatus waits until kehai status --strict exits with that status, and has said text.
func (y yard) awaitStatus(want int, flags, text string) {
	y.t.Helper()
	testenv.Eventually(y.t, func() error {
		if status, stdout, stderr := y.run("status --strict" + flags); status != want || !strings.Contains(stdout, text) {
			return fmt.Errorf("exit %d, want %d and %q\n%s%s", status, want, text, stdout, stderr)
		}
		return nil
	})
}

func TestARefusedEditShowsUntilItIsMended(t *testing.T) {
	t.Parallel()
	// Each returns a part of the refusal.
	spoilers := map[string]func(yard) string{
		"a slip": func(y yard) string {
			y.write("yard.yaml", strings.Replace(yardWorld, "range:", "rnage:", 1))
			return `yard.yaml:5: profiles.soldier.threat: unknown key "rnage"`
		},
		"no file": func(y yard) string {
			testenv.Check(y.t, os.Remove(filepath.Join(y.dir, "yard.yaml")))
			return "yard.yaml: no such file"
		},
		"a bad level": func(y yard) string {
			y.write("yard.kehai", "junk")
			return "yard.kehai: not a Kehai level file"
		},
		"another name": func(y yard) string {
			y.write("yard.yaml", strings.Replace(yardWorld, "world: yard", "world: court", 1))
			return "yard.yaml: it renames the world"
		},
	}
	for name, spoil := range spoilers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			y := newYard(t)
			level := testenv.Must(os.ReadFile(filepath.Join(y.dir, "yard.kehai")))(t)
			y.write("other.kehai", string(level))
			y.write("other.yaml", "world: other\nlevel: other.kehai\n")
			running, log := y.runServe("--config", filepath.Join(y.dir, "other.yaml"))
			y.expect(0, "instance create cellar"+running, nil)

			cause := spoil(y)
			if line := log.await(t, cause); !strings.Contains(line, " error: world yard: the world file was refused") || strings.Count(line, "\n") != 1 {
				t.Errorf("the log is %q", line)
			}
			y.awaitStatus(1, running, cause)
			y.awaitStatus(1, running+" --instance cellar", cause)
			y.awaitStatus(0, strings.Replace(running, "yard", "other", 1), "other")
			y.says(0, "status"+running, "PROBLEM", cause)
			y.says(0, "sample --at 0,0,0 --formula 1"+running, "warning: the world file was refused", cause)

			y.write("yard.kehai", string(level))
			y.write("yard.yaml", yardWorld)
			log.await(t, " ok: world yard: the world file is accepted again\n")
			y.awaitStatus(0, running+" --instance cellar", "cellar")
			y.expect(0, "status --strict"+running, map[string]string{"problems": "[]"})
		})
	}
}

func TestAFileIsAcceptedOnceTheAgentsInItsWayHaveGone(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running, log := y.runServe("--json")
	y.expect(0, "put @agents.csv"+running, nil)
	y.write("yard.yaml", strings.Replace(yardWorld, "soldier", "archer", 1))
	var entry struct{ Level, Msg, Problem string }
	testenv.Check(t, json.Unmarshal([]byte(log.await(t, "remove such agents first")), &entry))
	testenv.Equal(t, entry.Level+" "+entry.Problem, "error world_file_refused")

	y.expect(0, "remove 10 18446744073709551615"+running, nil)
	testenv.Check(t, json.Unmarshal([]byte(log.await(t, `"over":true`)), &entry))
	testenv.Equal(t, entry.Msg, "the world file is accepted again")
	y.write("archer.csv", "id,x,y,z,faction,profile\n1,0,0,0,red,archer\n")
	testenv.Eventually(t, func() error {
		if status, _, stderr := y.run("put @archer.csv" + running); status != 0 {
			return fmt.Errorf("exit %d: %s", status, stderr)
		}
		return nil
	})
}
