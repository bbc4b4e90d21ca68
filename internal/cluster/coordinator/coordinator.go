// Package coordinator is the service that runs a world. It is the loop around
// package core, which decides: this one owns NATS, Redis, timers and the world
// file, carries out the core's effects, and feeds back what comes of them.
package coordinator

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
)

const (
	// gcPercent is low because a coordinator's heap is large and has few pointers:
	// collecting it costs less than touching new pages does.
	gcPercent = 25
)

// Tuning holds the flags that bound a coordinator. Zero values mean the defaults.
type Tuning struct {
	Lease        time.Duration `env:"KEHAI_LEASE" default:"2s" help:"How long a silent leader keeps the lead."`
	OwnerTimeout time.Duration `env:"KEHAI_OWNER_TIMEOUT" default:"10s" help:"How long a silent client keeps its agents."`
	MaxAgents    int           `env:"KEHAI_MAX_AGENTS" default:"2000000" help:"The most agents, counting those removed in the last 300 ticks."`
	CacheMB      int64         `name:"cache-mb" env:"KEHAI_CACHE_MB" default:"512" help:"The size of the cache of agent maps, in MiB."`
}

// Check refuses values that can't work.
func (t Tuning) Check() error {
	switch {
	case t.Lease < 200*time.Millisecond:
		return fmt.Errorf("--lease is %v; give at least 200ms", t.Lease)
	case t.OwnerTimeout < time.Second:
		return fmt.Errorf("--owner-timeout is %v; give at least 1s", t.OwnerTimeout)
	case t.MaxAgents < 1 || t.MaxAgents > 1<<26:
		return fmt.Errorf("--max-agents is %d; give 1 to %d", t.MaxAgents, 1<<26)
	case t.CacheMB < 1 || t.CacheMB > 1<<20:
		return fmt.Errorf("--cache-mb is %d; give 1 to %d", t.CacheMB, 1<<20)
	}
	return nil
}

// Command is the coordinator service.
type Command struct {
	service.Flags `embed:""`
	Config        string `required:"" env:"KEHAI_CONFIG" placeholder:"FILE" help:"The world file. It is read again when it or its level changes, and on SIGHUP."`
	Level         string `env:"KEHAI_LEVEL" placeholder:"FILE" help:"The level, in place of the one that the world file names."`
	StateDir      string `env:"KEHAI_STATE_DIR" placeholder:"DIR" help:"Keep ownerless agents and gates in this folder, which is this coordinator's alone, so that they outlive Redis and every coordinator."`
	Tuning        `embed:""`

	// World is what Prepare read. A caller that sets it instead may leave Config empty.
	World *config.Config `kong:"-"`
	// State, if set, is an open state file to use in place of StateDir's. The caller closes it.
	State *statefile.File `kong:"-"`
	// Alone says that there can be no other coordinator.
	Alone bool `kong:"-"`
}

// Prepare reads the world file and the level, and sets the process up.
func (c *Command) Prepare() (world string, err error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if err := c.Check(); err != nil {
		return "", err
	}
	if c.World, err = config.Load(c.Config, c.Level); err != nil {
		return "", err
	}
	return c.World.Name, nil
}

// Serve runs the coordinator until ctx ends, and then hands over.
func (c *Command) Serve(ctx context.Context, member *service.Member) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	l := &loop{member: member, ctx: running, server: queryserver.New(member), events: make(chan core.Event, maxEvents), commits: make(chan *core.Commit, 1)}
	if l.state = c.State; l.state == nil && c.StateDir != "" {
		var err error
		if l.state, err = statefile.Open(c.StateDir, member.World, false); err != nil {
			return err
		}
		defer l.state.Close()
	}
	var saved *statefile.Summary
	if l.state != nil {
		saved = l.state.Summary()
		member.Log.Info("keeping ownerless agents and gates on disk", zap.String("file", l.state.Path))
	}
	logWarnings(member.Log, c.World)
	l.core = core.New(core.Options{
		ID: member.ID, Config: c.World, Lease: c.Lease, Alone: c.Alone, Saved: saved, CacheBytes: c.CacheMB << 20,
		World: world.Options{
			MaxAgents: c.MaxAgents, OwnerTimeout: c.OwnerTimeout, Workers: runtime.GOMAXPROCS(0),
			Aside: func(work func()) { go work() },
		},
	}, time.Now())
	l.heartbeat.Store(new(l.core.Heartbeat()))
	l.metrics, l.status = newMetrics(l), l.server.Status()
	maps, err := service.Receive(member, membership.Subjects(member.World).Maps(member.ID), func(r *mapjob.Result) { l.post(core.MapsReceived{Result: r}) })
	if err != nil {
		return err
	}
	defer func() { member.Drain(0, append(l.subs, maps)...) }()
	l.subscribe(false)
	if err := member.Heartbeats.Listen(func(h *membership.Heartbeat) { l.post(core.HeartbeatReceived{Heartbeat: h}) }); err != nil {
		return err
	}
	member.Heartbeats.Start(func() membership.Heartbeat { return *l.heartbeat.Load() })
	defer member.Heartbeats.Stop()
	member.Health.SetReady(l.ready)
	if c.Config != "" {
		go newWatcher(c, l).run(running)
	}
	l.outgoing.Go(l.commitEach)
	if !l.run(ctx) {
		stop()
	}
	close(l.commits)
	l.outgoing.Wait()
	return nil
}
