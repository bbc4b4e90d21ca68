// Package testcluster runs a whole cluster as real processes on loopback, for
// benchmarks and tests: nats-server, redis-server and the three services.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	stopGrace    = 10 * time.Second // from SIGTERM to SIGKILL
	pollInterval = 20 * time.Millisecond
	logTailBytes = 2000
)

// A Process is a program that this one started.
type Process struct {
	Name string
	// Addr is where it listens: a server for its clients, a service for HTTP.
	Addr    string
	logPath string
	cmd     *exec.Cmd
	ended   chan struct{}
	ready   func() error // set by a Fleet
}

// Launch starts a program in dir, and appends its output to dir/NAME.log. It
// doesn't inherit KEHAI_* variables, so its arguments alone say what it talks to.
func Launch(dir, name, addr, program string, args ...string) (*Process, error) {
	p := &Process{Name: name, Addr: addr, logPath: filepath.Join(dir, name+".log")}
	return p, p.start(dir, program, args)
}

func (p *Process) start(dir, program string, args []string) error {
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, ended := exec.Command(program, args...), make(chan struct{})
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KEHAI_") })
	cmd.SysProcAttr = dieWithParent()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	p.cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // Check reports how it ended
		close(ended)
	}()
	return nil
}

// Restart kills the process if it is running, and starts it again as it was.
func (p *Process) Restart() error {
	p.Kill()
	return p.start(p.cmd.Dir, p.cmd.Path, p.cmd.Args[1:])
}

// AwaitReady waits until a process of a Fleet is ready.
func (p *Process) AwaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return p.Await(ctx, p.ready)
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Check returns an error, with the end of the log, if the process has ended.
func (p *Process) Check() error {
	select {
	case <-p.ended:
		return fmt.Errorf("%s ended (%v); its log ends:\n%s", p.Name, p.cmd.ProcessState, p.LogTail())
	default:
		return nil
	}
}

// LogTail returns the end of what the process has printed.
func (p *Process) LogTail() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-logTailBytes):])
}

// Await polls ready until it succeeds, the process ends or ctx does.
func (p *Process) Await(ctx context.Context, ready func() error) error {
	for {
		err := ready()
		if ended := p.Check(); ended != nil || err == nil {
			return ended
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w; its log ends:\n%s", p.Name, errors.Join(err, ctx.Err()), p.LogTail())
		case <-time.After(pollInterval):
		}
	}
}

// Stop asks the process to end, kills it if it takes too long, and waits.
func (p *Process) Stop() {
	if p.cmd.Process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.ended:
		case <-time.After(stopGrace):
		}
	}
	p.Kill()
}

// Kill ends the process at once, and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it fails if the process has ended
	<-p.ended
}

// Ports come from below the range that the kernel hands out, so that no listener on port 0 can take
// one before its server has started. Each test program counts on from a place of its own.
const firstPort, ports = 15_000, 17_000

var (
	portOffset = rand.IntN(ports)
	portsTried atomic.Int64
)

// FreeAddr returns a loopback address that nothing listens on just now.
func FreeAddr() (string, error) {
	var (
		listener net.Listener
		err      error
	)
	for range 100 {
		port := firstPort + (portOffset+int(portsTried.Add(1)))%ports
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	addr := listener.Addr().String()
	if err := listener.Close(); err != nil {
		return "", err
	}
	// A child that was forked meanwhile keeps the socket open until it starts its program.
	if conn, err := net.Dial("tcp", addr); err == nil {
		_ = conn.Close()
		return FreeAddr()
	}
	return addr, nil
}
