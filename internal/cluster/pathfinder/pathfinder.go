// Package pathfinder is the service that answers queries. It copies Redis into
// immutable snapshots and answers from those, so no query touches Redis.
package pathfinder

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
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

// Command is the pathfinder-worker service.
type Command struct {
	service.Flags `embed:""`
	World         string `required:"" env:"KEHAI_WORLD" placeholder:"NAME" help:"The world to serve."`

	// Known, if set, is a config that need not be fetched, and OnTick is called
	// with each new snapshot. They are for a process that has other roles too.
	Known  *config.Config           `kong:"-"`
	OnTick func(*snapshot.Snapshot) `kong:"-"`
}

// Prepare returns the world's name.
func (c *Command) Prepare() (string, error) { return c.World, nil }

// Serve answers queries until ctx ends, and then those that it has been sent.
func (c *Command) Serve(ctx context.Context, member *service.Member) error {
	server := queryserver.New(member)
	background := query.NewBackground()
	defer background.Close()
	answerer := query.New(query.Options{Background: background, Claims: leadersClaims(member)})
	frames := newFrameServer(member.NATS.MaxPayload)

	if err := member.Heartbeats.Listen(nil); err != nil {
		return err
	}
	// It replicates until the last query is answered: that may be waiting for a tick.
	replicating, stopReplicating := context.WithCancel(context.WithoutCancel(ctx))
	stopped, err := Replicate(replicating, member, c.Known, func(s *snapshot.Snapshot) {
		answerer.Advance(s)
		server.Latest.Set(s)
		frames.sweep(time.Now())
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
	watches := watchserver.New(member, answerer, &server.Latest)
	go watches.Sweep(ctx)
	subjects := msg.Subjects(member.World)
	const pointBytes, neighbourBytes = 28, 56 // on the wire
	handlers := map[string]nats.MsgHandler{
		subjects.Query(msg.QuerySample):    queryserver.Handler(server, msg.QuerySample, answerer.Sample),
		subjects.Query(msg.QueryPath):      queryserver.Handler(server, msg.QueryPath, answerer.Path),
		subjects.Query(msg.QueryBest):      queryserver.Handler(server, msg.QueryBest, answerer.Best),
		subjects.Query(msg.QueryRelease):   queryserver.Handler(server, msg.QueryRelease, answerer.Release),
		subjects.Query(msg.QueryExplain):   queryserver.Handler(server, msg.QueryExplain, answerer.Explain),
		subjects.Query(msg.QueryLinks):     queryserver.Handler(server, msg.QueryLinks, answerer.Links),
		subjects.Query(msg.QueryNearest):   queryserver.Handler(server, msg.QueryNearest, answerer.Nearest),
		subjects.Query(msg.QueryRay):       queryserver.Handler(server, msg.QueryRay, answerer.Ray),
		subjects.Query(msg.QuerySlide):     queryserver.Handler(server, msg.QuerySlide, answerer.Slide),
		subjects.Query(msg.QueryRandom):    queryserver.Handler(server, msg.QueryRandom, queryserver.InParts(answerer.Random, func(a *msg.RandomAnswer) int { return len(a.Points) * pointBytes })),
		subjects.Query(msg.QueryNearby):    queryserver.Handler(server, msg.QueryNearby, queryserver.InParts(answerer.Nearby, func(a *msg.NearbyAnswer) int { return len(a.Agents) * neighbourBytes })),
		subjects.Query(msg.QueryLevel):     queryserver.Handler(server, msg.QueryLevel, queryserver.InParts(answerer.Level, func(a *msg.LevelAnswer) int { return len(a.Data) })),
		subjects.Query(msg.QueryAgents):    queryserver.Handler(server, msg.QueryAgents, queryserver.First((*snapshot.Snapshot).Page)),
		subjects.Query(msg.QueryObstacles): queryserver.Handler(server, msg.QueryObstacles, queryserver.First((*snapshot.Snapshot).ObstaclePage)),
		subjects.Query(msg.QueryPatches):   queryserver.Handler(server, msg.QueryPatches, queryserver.First((*snapshot.Snapshot).PatchPage)),
		subjects.Query(msg.QueryWatch):     queryserver.Handler(server, msg.QueryWatch, answerer.CheckWatch),
		subjects.Query(msg.QueryEvents):    watches.Handle,
		subjects.Events(watches.Host):      watches.Handle,
		subjects.Query(msg.QueryStatus):    server.Status(),
	}
	handlers[subjects.Query(msg.QueryFrame)] = queryserver.Handler(server, msg.QueryFrame, queryserver.First(frames.page))
	handlers[subjects.Frame(frames.host)] = handlers[subjects.Query(msg.QueryFrame)]
	handlers[membership.Subjects(member.World).Paths(member.ID)] = queryserver.InternalHandler(server, moverPaths, answerer.Path)
	var subs []*service.Subscription
	for subject, handle := range handlers {
		sub, err := member.Subscribe(subject, queueGroup, handle)
		if err != nil {
			return err
		}
		subs = append(subs, sub)
	}
	member.Heartbeats.Start(func() membership.Heartbeat {
		id := server.TickID()
		return membership.Heartbeat{TickID: id, Member: msg.Member{Role: msg.RolePathfinder, Tick: id.Tick, Queries: server.Answered()}}
	})
	member.Health.SetReady(server.Ready)
	member.Log.Info("answering queries")

	<-ctx.Done()
	member.Drain(drainTimeout, subs...)
	server.Wait(drainTimeout)
	watches.Wait()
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
