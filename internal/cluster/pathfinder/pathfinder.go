// Package pathfinder is the service that answers queries. It follows Redis into
// immutable snapshots and answers from those, so no query touches Redis.
package pathfinder

import (
	"context"
	"runtime"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	queueGroup = "pathfinders"
	// drainTimeout bounds each step of stopping.
	drainTimeout = 10 * time.Second
)

// Command is the pathfinder-worker service.
type Command struct {
	service.Flags `embed:""`
	World         string `required:"" env:"KEHAI_WORLD" placeholder:"NAME" help:"The world to serve."`

	// Known, if set, is a config that need not be fetched, and Follow is called
	// with each new snapshot. They are for a process that has other roles too.
	Known  *config.Config           `kong:"-"`
	Follow func(*snapshot.Snapshot) `kong:"-"`
}

// Prepare returns the world's name.
func (c *Command) Prepare() (string, error) { return c.World, nil }

// Serve answers queries until ctx ends, and then those that it has been sent.
func (c *Command) Serve(ctx context.Context, env *service.Env) error {
	desk := service.NewDesk(env)
	answerer := query.New(query.Options{Workers: runtime.GOMAXPROCS(0), Background: true})
	defer answerer.Close()

	if err := env.Listen(); err != nil {
		return err
	}
	// It follows until the last query is answered: that may be waiting for a tick.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	stopped, err := Follow(following, env, c.Known, func(s *snapshot.Snapshot) {
		answerer.Advance(s)
		desk.Latest.Set(s)
		if c.Follow != nil {
			c.Follow(s)
		}
	})
	defer func() { stopFollowing(); <-stopped }()
	if err != nil {
		return err
	}
	// Until it has a tick it takes no share of the queries, and is not counted.
	if !awaitWorld(ctx, env, &desk.Latest) {
		return nil
	}
	subjects := msg.Subjects(env.World)
	handlers := map[string]nats.MsgHandler{
		subjects.Query(msg.QuerySample):  service.Handler(desk, msg.QuerySample, answerer.Sample),
		subjects.Query(msg.QueryPath):    service.Handler(desk, msg.QueryPath, answerer.Path),
		subjects.Query(msg.QueryBest):    service.Handler(desk, msg.QueryBest, answerer.Best),
		subjects.Query(msg.QueryExplain): service.Handler(desk, msg.QueryExplain, answerer.Explain),
		subjects.Query(msg.QueryAgents):  service.Handler(desk, msg.QueryAgents, service.First((*snapshot.Snapshot).Page)),
		subjects.Query(msg.QueryStatus):  desk.Status(),
	}
	var subs []*service.Subscription
	for subject, handle := range handlers {
		sub, err := env.Subscribe(subject, queueGroup, handle)
		if err != nil {
			return err
		}
		subs = append(subs, sub)
	}
	presence, err := env.Appear(func() membership.Heartbeat {
		id := desk.TickID()
		return membership.Heartbeat{TickID: id, Member: msg.Member{Role: msg.RolePathfinder, Tick: id.Tick, Queries: desk.Answered()}}
	}, nil)
	if err != nil {
		return err
	}
	env.SetReady(desk.Ready)
	env.Log.Info("answering queries")

	<-ctx.Done()
	env.Drain(drainTimeout, subs...)
	desk.Wait(drainTimeout)
	presence.Leave()
	return nil
}

// awaitWorld waits for a tick to answer from, and reports false if ctx ended first. An old
// one may have been left in a Redis that the world doesn't use, so the leader is listened for.
func awaitWorld(ctx context.Context, env *service.Env, latest *snapshot.Latest) bool {
	const freshMS = 1000
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for started := time.Now(); ctx.Err() == nil; <-poll.C {
		s := latest.Wait(ctx, 0)
		if s != nil && (time.Now().UnixMilli()-s.TimeMS < freshMS || time.Since(started) > 2*membership.Interval && env.Unopposed()) {
			return true
		}
	}
	return false
}
