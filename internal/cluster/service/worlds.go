package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/input/flags"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A worker that serves every world joins up to maxWorlds, and leaves one whose coordinators have been silent for forgetAfter.
	maxWorlds   = 1024
	forgetAfter = 10 * time.Minute
)

// A Role is what a service does in one world.
type Role interface {
	// Serve serves until ctx ends, and then drains.
	Serve(ctx context.Context, member *Member) error
}

// A Plan says what worlds a process serves.
type Plan struct {
	Roles map[string]Role // by world
	// Any, if set, is its role in every world that it hears of.
	Any Role
}

// WorldFlags are how a worker is told its worlds.
type WorldFlags struct {
	World     []string `env:"KEHAI_WORLD" placeholder:"NAME" help:"The world to serve, or several with commas between."`
	AllWorlds bool     `env:"KEHAI_ALL_WORLDS" help:"Serve every world that runs on this NATS, as it appears."`
}

// AfterApply is kong's hook. Of the two, a flag that was typed wins over a variable, so that KEHAI_WORLD can stay set.
func (f *WorldFlags) AfterApply(ctx *kong.Context) error {
	switch given := flags.GivenIn(ctx); {
	case given.Has("all-worlds") && f.AllWorlds && !given.Has("world"):
		f.World = nil
	case given.Has("world") && !given.Has("all-worlds"):
		f.AllWorlds = false
	}
	return nil
}

// Plan returns the plan of a worker that has the same role in each.
func (f WorldFlags) Plan(role Role) (Plan, error) {
	switch {
	case f.AllWorlds && len(f.World) > 0:
		return Plan{}, errors.New("give --world or --all-worlds, not both")
	case f.AllWorlds:
		return Plan{Any: role}, nil
	case len(f.World) == 0:
		return Plan{}, errors.New("give --world NAME, or --all-worlds")
	}
	plan := Plan{Roles: map[string]Role{}}
	for _, name := range f.World {
		plan.Roles[strings.TrimSpace(name)] = role
	}
	return plan, nil
}

// Worlds are those that a host is serving. They are safe for concurrent use.
type Worlds struct {
	host    *Host
	labels  prometheus.Labels
	several bool
	running sync.WaitGroup

	// Failed is given the error of the first world that ends by itself.
	Failed chan error

	mu     sync.Mutex
	joined map[string]*joined
	errs   []error
}

type joined struct {
	*Member
	heard time.Time
	leave context.CancelFunc
}

// Serve carries out a plan until ctx ends. A world that fails leaves the others running. The labels go on
// all metrics, and so does the world's name if there may be several.
func (h *Host) Serve(ctx context.Context, plan Plan, labels prometheus.Labels) (*Worlds, error) {
	w := &Worlds{host: h, labels: labels, several: len(plan.Roles) != 1, joined: map[string]*joined{}, Failed: make(chan error, 1)}
	for name := range plan.Roles {
		if err := natsconn.CheckWorld(name); err != nil {
			return nil, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, role := range plan.Roles {
		w.join(ctx, name, role)
	}
	if plan.Any == nil {
		return w, nil
	}
	sub, err := h.NATS.Subscribe(membership.Subjects("*").Heartbeats(), "", natsconn.Backlog{Messages: pendingMessages, Bytes: pendingBytes}, func(m *nats.Msg) {
		var heartbeat membership.Heartbeat
		if msg.Decode(m.Data, &heartbeat) == nil && membership.IsCoordinator(&heartbeat) {
			w.discover(ctx, strings.Split(m.Subject, ".")[1], plan.Any)
		}
	})
	if err != nil {
		return nil, err
	}
	w.running.Go(func() {
		defer sub.Unsubscribe()
		for ctx.Err() == nil {
			sleep.For(ctx, forgetAfter/10)
			w.forgetSilent()
		}
	})
	return w, nil
}

// join is called with the lock held.
func (w *Worlds) join(ctx context.Context, name string, role Role) {
	labels := maps.Collect(maps.All(w.labels))
	if w.several {
		labels["world"] = name
	}
	member, err := w.host.Join(name, labels)
	if err != nil {
		return // a subject that is no world's
	}
	ctx, leave := context.WithCancel(ctx)
	w.joined[name] = &joined{member, time.Now(), leave}
	w.running.Go(func() {
		defer leave()
		member.Log.Info("started", zap.String("version", version.String()))
		err := member.Run(ctx, role)
		if err == nil {
			member.Log.Info("stopped")
			return
		}
		if member.Quit(err); w.several {
			member.Log.Error("cannot serve this world", zap.Error(err))
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.errs = append(w.errs, err); len(w.errs) == 1 {
			w.Failed <- err
		}
	})
}

func (w *Worlds) discover(ctx context.Context, name string, role Role) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.joined[name]; j != nil {
		j.heard = time.Now()
	} else if ctx.Err() == nil && len(w.joined) < maxWorlds {
		w.join(ctx, name, role)
	}
}

func (w *Worlds) forgetSilent() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, j := range w.joined {
		if time.Since(j.heard) > forgetAfter {
			j.leave()
			delete(w.joined, name)
		}
	}
}

// Members returns the host's part in each world, in order of name.
func (w *Worlds) Members() (members []*Member) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(w.joined)) {
		members = append(members, w.joined[name].Member)
	}
	return members
}

// Healths returns the health of each of those.
func (w *Worlds) Healths() (all []*telemetry.Health) {
	for _, member := range w.Members() {
		all = append(all, member.Health)
	}
	return all
}

// Wait returns when every world has ended, with the errors of those that ended by themselves.
func (w *Worlds) Wait() error {
	w.running.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.errs...)
}
