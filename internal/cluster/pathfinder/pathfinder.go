// Package pathfinder is the service that answers queries. It copies Redis into
// immutable snapshots and answers from those, so no query about a world touches Redis.
package pathfinder

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/base/collector"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/watchserver"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	queueGroup = "pathfinders"
	// moverPaths is the type under which the leader's queries are counted.
	moverPaths msg.QueryType = "mover_path"
	// drainTimeout bounds each step of stopping.
	drainTimeout = 10 * time.Second
)

// Command is the pathfinder-worker service, and its role in each world.
type Command struct {
	service.Flags      `embed:""`
	service.WorldFlags `embed:""`

	// Known, if set, is a config that need not be fetched, and OnTick is called
	// with each new snapshot. They are for a process that has other roles too.
	Known  *config.Config           `kong:"-"`
	OnTick func(*snapshot.Snapshot) `kong:"-"`
}

// Prepare says which worlds to serve.
func (c *Command) Prepare() (service.Plan, error) {
	collector.Pace(100)
	return c.Plan(c)
}

// A worker is what a world and its instances share in one pathfinder.
type worker struct {
	member     *service.Member
	server     *queryserver.Server
	watches    *watchserver.Server
	background *query.Background
	levels     query.Levels
	library    store.Library
}

// Serve answers queries until ctx ends, and then those that it has been sent.
func (c *Command) Serve(ctx context.Context, member *service.Member) error {
	w := &worker{member: member, server: queryserver.New(member), watches: watchserver.New(member), background: query.NewBackground()}
	defer w.background.Close()
	server, subjects := w.server, msg.Subjects(member.World)
	world := w.newTarget(server, &server.Latest, "", 0)
	handlers := w.handlers()
	instances := newInstances(w, handlers)
	defer instances.close()

	if err := member.Heartbeats.Listen(func(*membership.Heartbeat) { instances.place() }); err != nil {
		return err
	}
	// It replicates until the last query is answered: that may be waiting for a tick.
	replicating, stopReplicating := context.WithCancel(context.WithoutCancel(ctx))
	stopped, err := Replicate(replicating, member, "", c.Known, func(s *snapshot.Snapshot) {
		w.library.SetCurrent(s.Config)
		world.advance(s)
		server.Latest.Set(s)
		if c.OnTick != nil {
			c.OnTick(s)
		}
	})
	defer func() { stopReplicating(); <-stopped }()
	if err != nil {
		return err
	}
	// Until it has a tick it takes no share of the queries, and is not counted.
	if !awaitWorld(ctx, member, &server.Latest) {
		return nil
	}
	go w.watches.Sweep(ctx)
	bySubject := map[string]handler{
		subjects.Events(w.watches.Host):                handlers[msg.QueryEvents],
		subjects.Frame(w.watches.Host):                 handlers[msg.QueryFrame],
		membership.Subjects(subjects).Paths(member.ID): handlers[moverPaths],
	}
	for kind, handle := range handlers {
		if kind != moverPaths {
			bySubject[subjects.Query(kind)] = handle
		}
	}
	var subs []*service.Subscription
	for subject, handle := range bySubject {
		sub, err := member.Subscribe(subject, queueGroup, func(m *nats.Msg) { handle(world, m) })
		if err != nil {
			return err
		}
		subs = append(subs, sub)
	}
	if err := instances.open(); err != nil {
		return err
	}
	member.Health.SetReady(server.Ready)
	member.Heartbeats.Start(func() membership.Heartbeat {
		id := server.TickID()
		return membership.Heartbeat{
			TickID: id, Hosting: &membership.Hosting{Open: ctx.Err() == nil && member.Health.Ready() == nil},
			Member: msg.Member{Role: msg.RolePathfinder, Tick: id.Tick, Queries: server.Answered(), Instances: instances.sweep()},
		}
	})
	member.Log.Info("answering queries")

	<-ctx.Done()
	member.Heartbeats.SendNow() // so that the others take its instances
	member.Drain(drainTimeout, subs...)
	instances.close()
	server.Wait(drainTimeout)
	w.watches.Wait()
	member.Heartbeats.Stop()
	return nil
}

// awaitWorld waits for a tick to answer from, and reports false if ctx ended first. An old
// one may have been left in a Redis that the world doesn't use, so the leader is listened for.
func awaitWorld(ctx context.Context, member *service.Member, latest *snapshot.Latest) bool {
	const freshMS = 1000
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for started := time.Now(); ctx.Err() == nil; <-poll.C {
		s := latest.Wait(ctx, 0)
		if s != nil && (time.Now().UnixMilli()-s.TimeMS < freshMS || time.Since(started) > 2*membership.Interval && member.Store.Unopposed()) {
			return true
		}
	}
	return false
}
