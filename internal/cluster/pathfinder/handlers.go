package pathfinder

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/watchserver"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A target is the world or one of its instances, with what answers for it.
type target struct {
	queryserver.Target
	watchserver.World
	frames frameServer
}

// newTarget returns one whose batches use up to that many cores, or with 0 all.
func (w *worker) newTarget(from queryserver.Target, ticks watchserver.Ticks, instance string, cores int) *target {
	subjects := msg.Subjects(w.member.World)
	if instance != "" {
		subjects = subjects.Instance(instance)
	}
	answerer := query.New(query.Options{Workers: cores, Shared: w.levels.Shared, Background: w.background, Claims: leadersClaims(w.member, subjects)})
	return &target{
		Target: from, World: watchserver.World{Instance: instance, Answerer: answerer, Ticks: ticks},
		frames: frameServer{host: w.watches.Host, maxPayload: w.member.NATS.MaxPayload},
	}
}

// Get implements queryserver.Target.
func (t *target) Get() *snapshot.Snapshot { return t.Target.Get() }

// advance says that a new tick is about to be answered from.
func (t *target) advance(s *snapshot.Snapshot) {
	t.Answerer.Advance(s)
	t.frames.sweep(time.Now())
}

// A handler takes one type of request. It doesn't block.
type handler = func(*target, *nats.Msg)

// by returns how a target answers with one of its answerer's methods.
func by[Q, A any](method func(*query.Answerer, context.Context, *snapshot.Snapshot, time.Time, []Q) []A) func(*target) queryserver.AnswerFunc[Q, A] {
	return func(t *target) queryserver.AnswerFunc[Q, A] {
		return func(ctx context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) []A {
			return method(t.Answerer, ctx, s, now, queries)
		}
	}
}

func inParts[Q, A any](answer func(*target) queryserver.AnswerFunc[Q, A], bytes func(*A) int) func(*target) queryserver.AnswerFunc[Q, A] {
	return func(t *target) queryserver.AnswerFunc[Q, A] { return queryserver.InParts(answer(t), bytes) }
}

func page[Q, A any](answer func(*snapshot.Snapshot, time.Time, Q) A) func(*target) queryserver.AnswerFunc[Q, A] {
	return func(*target) queryserver.AnswerFunc[Q, A] { return queryserver.First(answer) }
}

func (w *worker) handlers() map[msg.QueryType]handler {
	const pointBytes, neighbourBytes = 28, 56 // on the wire
	server, status := w.server, w.server.StatusOf()
	return map[msg.QueryType]handler{
		msg.QuerySample:    queryserver.Handler(server, msg.QuerySample, by((*query.Answerer).Sample)),
		msg.QueryPath:      queryserver.Handler(server, msg.QueryPath, by((*query.Answerer).Path)),
		msg.QueryBest:      queryserver.Handler(server, msg.QueryBest, by((*query.Answerer).Best)),
		msg.QueryRelease:   queryserver.Handler(server, msg.QueryRelease, by((*query.Answerer).Release)),
		msg.QueryExplain:   queryserver.Handler(server, msg.QueryExplain, by((*query.Answerer).Explain)),
		msg.QueryLinks:     queryserver.Handler(server, msg.QueryLinks, by((*query.Answerer).Links)),
		msg.QueryNearest:   queryserver.Handler(server, msg.QueryNearest, by((*query.Answerer).Nearest)),
		msg.QueryRay:       queryserver.Handler(server, msg.QueryRay, by((*query.Answerer).Ray)),
		msg.QuerySlide:     queryserver.Handler(server, msg.QuerySlide, by((*query.Answerer).Slide)),
		msg.QueryRandom:    queryserver.Handler(server, msg.QueryRandom, inParts(by((*query.Answerer).Random), func(a *msg.RandomAnswer) int { return len(a.Points) * pointBytes })),
		msg.QueryNearby:    queryserver.Handler(server, msg.QueryNearby, inParts(by((*query.Answerer).Nearby), func(a *msg.NearbyAnswer) int { return len(a.Agents) * neighbourBytes })),
		msg.QueryLevel:     queryserver.Handler(server, msg.QueryLevel, inParts(by((*query.Answerer).Level), func(a *msg.LevelAnswer) int { return len(a.Data) })),
		msg.QueryAgents:    queryserver.Handler(server, msg.QueryAgents, page((*snapshot.Snapshot).Page)),
		msg.QueryObstacles: queryserver.Handler(server, msg.QueryObstacles, page((*snapshot.Snapshot).ObstaclePage)),
		msg.QueryPatches:   queryserver.Handler(server, msg.QueryPatches, page((*snapshot.Snapshot).PatchPage)),
		msg.QueryWatch:     queryserver.Handler(server, msg.QueryWatch, by((*query.Answerer).CheckWatch)),
		msg.QueryFrame: queryserver.Handler(server, msg.QueryFrame, func(t *target) queryserver.AnswerFunc[msg.FramePageQuery, msg.FramePage] {
			return queryserver.First(t.frames.page)
		}),
		msg.QueryEvents: w.events,
		msg.QueryStatus: func(t *target, m *nats.Msg) { status(t, m) },
		moverPaths:      queryserver.InternalHandler(server, moverPaths, by((*query.Answerer).Path)),
	}
}

// events passes a request to the watches, once its target has a tick.
func (w *worker) events(t *target, m *nats.Msg) {
	if t.Instance == "" {
		w.watches.Handle(t.World, m)
		return
	}
	refuse := func(why *msg.Error) {
		if bus.MayReply(w.member.World, m.Reply) {
			service.Publish(w.member, m.Reply, &msg.EventsReply{V: msg.Version, Error: why})
		}
	}
	admitted := t.Share().Go(len(m.Data), func() {
		ctx, cancel := context.WithTimeout(context.Background(), leaderTimeout)
		defer cancel()
		if why := t.Await(ctx, 0); why != nil {
			refuse(why)
		} else {
			w.watches.Handle(t.World, m)
		}
	})
	if !admitted {
		refuse(queryserver.ErrOverloaded)
	}
}
