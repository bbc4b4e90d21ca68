// Package coordinator is the service that runs a world. It is the loop around
// package core, which decides: this one owns NATS, Redis, timers and the world
// file, carries out the core's effects, and feeds back what comes of them.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxEvents bounds the events that wait for the core. Updates may fill half;
	// past that they are refused as overloaded. Anything else waits for room.
	maxEvents = 8192
	// stopTimeout bounds a hand-over. Past it, the lease is left to run out.
	stopTimeout = 3 * time.Second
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

// A loop is one running coordinator. Only run's goroutine touches core, subs and effects.
type loop struct {
	env      *service.Env
	core     *core.Core
	desk     *service.Desk
	presence *service.Presence
	metrics  *metrics
	state    *statefile.File // or nil
	replica  store.Replica   // used by one CatchUp at a time
	status   nats.MsgHandler

	events      chan core.Event
	updateBytes atomic.Int64 // of the updates in events
	effects     []core.Effect
	subs        []*service.Subscription // those of its present role
	heartbeat   atomic.Pointer[membership.Heartbeat]
	welcome     atomic.Bool

	// ctx ends when the loop does. releasing counts the releases under way,
	// which it waits for.
	ctx       context.Context
	releasing sync.WaitGroup
}

// Serve runs the coordinator until ctx ends, and then hands over.
func (c *Command) Serve(ctx context.Context, env *service.Env) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	l := &loop{env: env, ctx: running, desk: service.NewDesk(env), events: make(chan core.Event, maxEvents)}
	if l.state = c.State; l.state == nil && c.StateDir != "" {
		var err error
		if l.state, err = statefile.Open(c.StateDir, env.World, false); err != nil {
			return err
		}
		defer l.state.Close()
	}
	var saved *statefile.Summary
	if l.state != nil {
		saved = l.state.Summary()
		env.Log.Info("keeping ownerless agents and gates on disk", zap.String("file", l.state.Path))
	}
	l.core = core.New(core.Options{
		ID: env.ID, Config: c.World, Clock: time.Now, Lease: c.Lease, Alone: c.Alone, Saved: saved, CacheBytes: c.CacheMB << 20,
		World: world.Options{MaxAgents: c.MaxAgents, OwnerTimeout: c.OwnerTimeout, Workers: runtime.GOMAXPROCS(0)},
	})
	l.heartbeat.Store(new(l.core.Heartbeat()))
	l.metrics, l.status = newMetrics(l), l.desk.Status()
	if err := l.listen(); err != nil {
		return err
	}
	env.SetReady(l.ready)
	if c.Config != "" {
		go newWatcher(c, l).run(running)
	}
	l.run(ctx)
	l.releasing.Wait()
	l.presence.Leave()
	return nil
}

func (l *loop) listen() (err error) {
	env := l.env
	_, err = service.Receive(env, membership.Subjects(env.World).Maps(env.ID), func(r *mapjob.Result) { l.post(core.Computed{Result: r}) })
	if err != nil {
		return err
	}
	l.subscribe(false)
	l.presence, err = env.Appear(func() membership.Heartbeat { return *l.heartbeat.Load() }, func(b *membership.Heartbeat) { l.post(core.Heard{Heartbeat: b}) })
	return err
}

func (l *loop) ready() error {
	if err := l.desk.Ready(); err != nil || l.welcome.Load() {
		return err
	}
	return errors.New("the world in Redis is from another world file")
}

func (l *loop) leading() bool { return l.heartbeat.Load().Member.Role == msg.RoleLeader }

func (l *loop) post(event core.Event) {
	select {
	case l.events <- event:
	case <-l.ctx.Done():
	}
}

// run steps the core until it has stopped, which it is asked to when ctx ends.
func (l *loop) run(ctx context.Context) {
	wake := time.NewTimer(0)
	defer wake.Stop()
	stopping := ctx.Done()
	var giveUp <-chan time.Time
	for !l.core.Stopped() {
		select {
		case event := <-l.events:
			l.step(event)
		case <-wake.C:
			for range len(l.events) {
				l.step(<-l.events)
			}
			l.step(core.Woke{})
		case <-stopping:
			stopping, giveUp = nil, time.After(stopTimeout)
			l.step(core.Stopping{})
		case <-giveUp:
			return
		}
		wake.Reset(time.Until(l.core.NextWake()))
	}
}
