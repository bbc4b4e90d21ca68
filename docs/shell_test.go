package docs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// blockTimeout is far more than any block needs, even on a busy machine.
const blockTimeout = 4 * time.Minute

var (
	services = []string{"coordinator", "propagator-worker", "pathfinder-worker"}
	// Nothing else is run, so a page that forgets to exempt helm or docker touches nobody's cluster.
	tools = []string{"go", "cat", "cp", "mkdir"}
)

// A shell is a reader's terminal. A command that goes on until Ctrl-C is left running, as if in another.
type shell struct {
	t              *testing.T
	runner         *interp.Runner
	root, bin, dir string
	nats, redis    string // the addresses that stand for the usual ones
	output         transcript
	running        []*process
}

type process struct {
	*exec.Cmd
	output transcript
	probe  string // a service's address for /readyz
	ended  chan struct{}
	err    error
}

// A transcript is output that is read while it is written.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	return len(p), nil
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

func (o *transcript) Reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = nil
}

func freeAddress(t *testing.T) string {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// newShell returns one in an empty folder, which finds Kehai's programs in bin.
func newShell(t *testing.T, bin string) *shell {
	s := &shell{t: t, root: testenv.Root(t), bin: bin, dir: t.TempDir(), nats: freeAddress(t), redis: freeAddress(t)}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KEHAI_") })
	s.runner = testenv.Must(interp.New(
		interp.Dir(s.dir), interp.Env(expand.ListEnviron(append(env, "GOBIN="+bin)...)), interp.Params("-o", "pipefail"),
		interp.StdIO(nil, &s.output, &s.output), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.exec }),
	))(t)
	return s
}

func parseShell(commands string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(commands), "")
}

// run runs commands until one fails, and then waits until the services among them are ready.
func (s *shell) run(commands string) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), blockTimeout)
	defer cancel()
	file, err := parseShell(commands)
	if err != nil {
		return err
	}
	for _, statement := range file.Stmts {
		statement.Background = false // exec knows what to leave running
		if err := s.runner.Run(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", commands[statement.Pos().Offset():statement.End().Offset()], err)
		}
	}
	for _, p := range s.running {
		if p.probe != "" && !p.await(ctx, p.ready) {
			return fmt.Errorf("%s never became ready", p)
		}
	}
	return nil
}

// exec runs one program for the interpreter.
func (s *shell) exec(ctx context.Context, args []string) error {
	switch {
	case len(args) > 1 && args[0] == "go" && args[1] == "test":
		return nil // a test cannot run the tests; checkCommand reads it
	case len(args) > 2 && args[0] == "go" && args[1] == "run" && strings.HasPrefix(args[2], "./"):
		args = append([]string{path.Base(args[2])}, args[3:]...) // it is built already, and gets its signals so
	}
	program, err := exec.LookPath(filepath.Join(s.bin, args[0]))
	if slices.Contains(tools, args[0]) {
		program, err = exec.LookPath(args[0])
	}
	if err != nil {
		return fmt.Errorf("tests do not run %s: mark the block as not run", args[0])
	}

	handler := interp.HandlerCtx(ctx)
	p := &process{Cmd: exec.CommandContext(s.t.Context(), program, args[1:]...), ended: make(chan struct{})}
	p.Dir, p.Stdin = handler.Dir, handler.Stdin
	p.Stdout, p.Stderr = io.MultiWriter(handler.Stdout, &p.output), io.MultiWriter(handler.Stderr, &p.output)
	if !slices.Contains(args, "serve") {
		p.Env = []string{"KEHAI_NATS=nats://" + s.nats} // never the default, where a real server may be
	}
	if slices.Contains(services, args[0]) {
		p.probe = freeAddress(s.t)
		p.Env = append(p.Env, "KEHAI_HTTP="+p.probe, "KEHAI_REDIS=redis://"+s.redis)
	}
	for name, v := range handler.Env.Each {
		if v.Exported {
			p.Env = append(p.Env, name+"="+v.String())
		}
	}
	if err := p.Start(); err != nil {
		return err
	}
	go func() {
		p.err = p.Wait()
		close(p.ended)
	}()

	watches := slices.Contains(args, "watch") || slices.Contains(args, "--watch")
	if p.await(ctx, func() bool {
		output := p.output.String()
		return p.probe != "" || watches && output != "" || strings.Contains(output, "until Ctrl-C")
	}) {
		s.running = append(s.running, p)
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("it neither ended nor said that it runs until Ctrl-C: %w", ctx.Err())
	}
	return p.err
}

// await reports whether a condition came true before the process or the context ended.
func (p *process) await(ctx context.Context, condition func() bool) bool {
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for !condition() {
		select {
		case <-p.ended:
			return false
		case <-ctx.Done():
			return false
		case <-poll.C:
		}
	}
	return true
}

func (p *process) ready() bool {
	response, err := http.Get("http://" + p.probe + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// stop presses Ctrl-C for all that still runs, the last first. Each must end well.
func (s *shell) stop() (err error) {
	for _, p := range slices.Backward(s.running) {
		_ = p.Process.Signal(os.Interrupt) // it may have ended
		ctx, cancel := context.WithTimeout(s.t.Context(), blockTimeout)
		p.await(ctx, func() bool { return false })
		failure := ctx.Err()
		if cancel(); failure == nil {
			failure = p.err
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w\n%s", p, failure, p.output.String()))
		}
	}
	return err
}
