package testcluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	module       = "github.com/kehai-mesh/kehai"
	natsModule   = "github.com/nats-io/nats-server/v2"
	startTimeout = time.Minute
)

// Build compiles the commands and the pinned nats-server into bin.
func Build(ctx context.Context, bin string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", bin+string(filepath.Separator), natsModule, module+"/cmd/...")
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0") // as a release is built
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// Options describe a Fleet. Paths are absolute.
type Options struct {
	Bin string // where Build put the programs
	Dir string // an existing folder, for the logs
	// World is the name in the world file Config. Level may be empty.
	World, Config, Level     string
	Propagators, Pathfinders int
	// ServiceArgs go to every service.
	ServiceArgs []string
}

// A Fleet is a running cluster.
type Fleet struct {
	NATS, Redis, Coordinator *Process
	Propagators, Pathfinders []*Process

	options Options
	all     []*Process // in the order that they started
}

// Start starts a cluster, and returns once all of it is ready. redis-server
// must be on PATH.
func Start(ctx context.Context, o Options) (*Fleet, error) {
	f := &Fleet{options: o}
	if err := f.start(ctx); err != nil {
		f.Kill()
		return nil, err
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context) (err error) {
	o := f.options
	// NATS collects its garbage as the chart's does.
	if f.NATS, err = f.server(ctx, "nats", "env", "GOGC=400", filepath.Join(o.Bin, "nats-server"), "--addr", "127.0.0.1"); err != nil {
		return err
	}
	f.Redis, err = f.server(ctx, "redis", "redis-server",
		"--bind", "127.0.0.1", "--save", "", "--appendonly", "no", "--maxmemory-policy", "noeviction")
	if err != nil {
		return err
	}
	args := []string{"--config", o.Config}
	if o.Level != "" {
		args = append(args, "--level", o.Level)
	}
	if f.Coordinator, err = f.Service(ctx, "coordinator", "coordinator", args...); err != nil {
		return err
	}
	if f.Propagators, err = f.workers(ctx, "propagator", o.Propagators); err != nil {
		return err
	}
	f.Pathfinders, err = f.workers(ctx, "pathfinder", o.Pathfinders)
	return err
}

func (f *Fleet) workers(ctx context.Context, role string, n int) ([]*Process, error) {
	var workers []*Process
	for i := range n {
		p, err := f.Service(ctx, fmt.Sprintf("%s-%d", role, i+1), role+"-worker", "--world", f.options.World)
		if err != nil {
			return nil, err
		}
		workers = append(workers, p)
	}
	return workers, nil
}

func (f *Fleet) server(ctx context.Context, name, program string, args ...string) (*Process, error) {
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	_, port, _ := strings.Cut(addr, ":")
	return f.launch(ctx, name, addr, program, append(args, "--port", port), func() error {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// Service adds one of the three services to the fleet, and waits until it is ready.
// It uses the fleet's servers, unless args have --nats or --redis.
func (f *Fleet) Service(ctx context.Context, name, program string, args ...string) (*Process, error) {
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	args = slices.Concat([]string{"--http", addr}, f.options.ServiceArgs, args)
	for _, server := range [][]string{{"--nats", f.NATSURL()}, {"--redis", f.RedisURL()}} {
		if !slices.Contains(args, server[0]) {
			args = append(args, server...)
		}
	}
	return f.launch(ctx, name, addr, filepath.Join(f.options.Bin, program), args, func() error {
		response, err := (&http.Client{Timeout: time.Second}).Get("http://" + addr + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New("/readyz says " + response.Status)
		}
		return nil
	})
}

func (f *Fleet) launch(ctx context.Context, name, addr, program string, args []string, ready func() error) (*Process, error) {
	p, err := Launch(f.options.Dir, name, addr, program, args...)
	if err != nil {
		return nil, err
	}
	f.all, p.ready = append(f.all, p), ready
	return p, p.AwaitReady(ctx)
}

// NATSURL returns the URL of the fleet's NATS server.
func (f *Fleet) NATSURL() string { return "nats://" + f.NATS.Addr }

// RedisURL returns the URL of the fleet's Redis server.
func (f *Fleet) RedisURL() string { return "redis://" + f.Redis.Addr }

// Processes returns every process that the fleet has started, the two servers first.
func (f *Fleet) Processes() []*Process { return f.all }

// Kill ends every process at once, and waits.
func (f *Fleet) Kill() {
	for _, p := range slices.Backward(f.all) {
		p.Kill()
	}
}
