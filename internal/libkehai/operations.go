package libkehai

import (
	"context"
	"errors"
	"sync"
	"unsafe"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The operations are listed, with their documentation, in internal/tools/sdkgen/native_operations.go.
func init() {
	bindOpener(opConnect, connect)
	bindOpener(opOpen, open)
	operations[opClose.number] = closeHandle

	bindAgents(opWorldUpsert, (*world).Upsert, msg.OpUpsert)
	bindAgents(opWorldClaim, (*world).Claim, msg.OpClaim)
	bindAgents(opWorldPut, (*world).Put, msg.OpPut)
	bindChange(opWorldRemove, (*world).Remove, (*client.Client).StartRemove)
	bindChange(opWorldOrder, (*world).Order, (*client.Client).StartOrder)
	bindChange(opWorldSetGates, (*world).SetGates, (*client.Client).StartSetGates)
	bindChange(opWorldSetObstacles, (*world).SetObstacles, (*client.Client).StartSetObstacles)
	bindChange(opWorldSetPatches, (*world).SetPatches, (*client.Client).StartSetPatches)
	bindFrame(opWorldPollFrame, asQuery, (*world).PollFrame)
	bindFrame(opWorldWaitFrame, asWait, (*world).WaitFrame)

	bind(opWorldSample, asQuery, (*world).Sample)
	bind(opWorldPath, asQuery, (*world).Path)
	bindClaims(opWorldBest, (*world).Best, func(q *msg.BestQuery) bool { return q.Hold != nil })
	bindClaims(opWorldRelease, (*world).Release, func(*msg.ReleaseQuery) bool { return true })
	bind(opWorldExplain, asQuery, (*world).Explain)
	bind(opWorldNearest, asQuery, (*world).Nearest)
	bind(opWorldRay, asQuery, (*world).Ray)
	bind(opWorldSlide, asQuery, (*world).Slide)
	bind(opWorldRandom, asQuery, (*world).Random)
	bind(opWorldNearby, asQuery, (*world).Nearby)
	bind(opWorldLinks, asQuery, (*world).Links)
	bind(opWorldLevel, asQuery, (*world).Level)
	bindOne(opWorldListLinks, asQuery, withAPI(client.ListLinks))
	bindOne(opWorldRandomPoints, asQuery, withAPI(client.RandomPoints))
	bindList(opWorldFetchLevel, asQuery, withAPI(client.FetchLevel))
	bindOne(opWorldStatus, asQuery, (*world).status)
	bindList(opWorldAgents, asQuery, withoutInput((*world).Agents))
	bindList(opWorldObstacles, asQuery, (*world).Obstacles)
	bindList(opWorldPatches, asQuery, (*world).Patches)

	bindKeyed(opWorldWatch, (*world).Watch, func(w *msg.Watch) any { return w.ID })
	bindKeyed(opWorldUnwatch, func(w *world, ctx context.Context, ids []msg.WatchID) (nothing, error) {
		return nothing{}, w.Unwatch(ctx, ids)
	}, func(id *msg.WatchID) any { return *id })
	bindJob(opWorldPollEvents, func(w *world, c *call, _ []nothing) job {
		how := atOnce // a client has them at hand, where an engine looks at the watches
		if w.engine != nil {
			how = asQuery
		}
		return opWorldPollEvents.job(c, how, func(ctx context.Context) ([]msg.Events, error) { return one(w.PollEvents(ctx)) })
	})
	bindOne(opWorldWaitEvents, asWait, withoutInput((*world).WaitEvents))

	bindKeyed(opWorldSetInstances, (*world).SetInstances, func(c *msg.InstanceChange) any { return c.ID })
	bindList(opWorldInstances, asQuery, (*world).Instances)
	bindJob(opWorldInstance, startInstance)

	bindList(opWorldPollRestores, atOnce, func(w *world, _ context.Context, _ nothing) ([]msg.Restore, error) { return w.restores.take(), nil })
	bindList(opWorldPollTicks, asQuery, (*world).pollTicks)
	bindOne(opWorldAdvance, asChange, (*world).advance)
	bindOne(opWorldReload, asWait, (*world).reload)
	bindOne(opWorldReplace, asWait, (*world).replace)

	bindFollowing()
	bindQueues()
}

// closeHandle closes any object. Closing it again is no error.
func closeHandle(c *call, id uint64, _ unsafe.Pointer, _ uintptr) {
	if _, err := find[object](id); err != nil && !errors.Is(err, errClosed) {
		c.fail(err)
		return
	}
	o := handles.remove(id)
	go func() {
		defer c.recover()
		var err error
		if o != nil {
			err = o.close()
		}
		c.end(err, nil)
	}()
}

// changeJob makes a change by apply on an engine, and by start on a cluster.
func changeJob[I any](s signature[I, msg.Ack], w *world, c *call, apply func(context.Context) (msg.Ack, error), start func(context.Context) func() (msg.Ack, error)) job {
	return job{manner: asChange, work: func(ctx context.Context, sent func()) {
		wait := func() (msg.Ack, error) { return apply(ctx) }
		if w.client != nil {
			wait = start(ctx)
			sent()
		}
		acks, err := one(wait())
		s.finish(c, acks, err)
	}}
}

type (
	applyChange[I any] func(*world, context.Context, []I) (msg.Ack, error)
	startChange[I any] func(*client.Client, context.Context, []I) (wait func() (msg.Ack, error))
)

func bindChange[I any](s signature[I, msg.Ack], apply applyChange[I], start startChange[I]) {
	bindJob(s, func(w *world, c *call, rows []I) job {
		return changeJob(s, w, c,
			func(ctx context.Context) (msg.Ack, error) { return apply(w, ctx, rows) },
			func(ctx context.Context) func() (msg.Ack, error) { return start(w.client, ctx, rows) })
	})
}

func bindAgents(s signature[msg.Agent, msg.Ack], apply applyChange[msg.Agent], op msg.Op) {
	bindRaw(s, func(w *world, c *call, r *reader, items unsafe.Pointer, count uintptr) job {
		b, rows := agentBatches.Get().(*agentBatch), view(r, &cList[cAgent]{(*cAgent)(items), count})
		if w.client != nil {
			b.pack(r, rows)
		} else {
			b.read(r, rows)
		}
		return changeJob(s, w, c, func(ctx context.Context) (msg.Ack, error) {
			defer agentBatches.Put(b)
			return apply(w, ctx, b.agents)
		}, func(ctx context.Context) func() (msg.Ack, error) {
			wait := w.client.StartPacked(ctx, op, &b.packed)
			return func() (msg.Ack, error) {
				ack, err := wait()
				b.packed.Reword(&ack)
				agentBatches.Put(b)
				return ack, err
			}
		})
	})
}

func bindKeyed[I, O any](s signature[I, O], do func(*world, context.Context, []I) (O, error), key func(*I) any) {
	bindJob(s, func(w *world, c *call, rows []I) job {
		j := s.job(c, asKeyed, func(ctx context.Context) ([]O, error) { return one(do(w, ctx, rows)) })
		for i := range rows {
			j.keys = append(j.keys, key(&rows[i]))
		}
		return j
	})
}

// bindClaims is for queries that may hold or release a claim. A batch that does is a change: it goes on
// when its call is freed, and on an engine it keeps its place in the order.
func bindClaims[Q, A any](s signature[Q, A], do func(*world, context.Context, []Q) ([]A, error), changes func(*Q) bool) {
	bindJob(s, func(w *world, c *call, queries []Q) job {
		how := asQuery
		for i := range queries {
			if changes(&queries[i]) {
				how = asKeyed
			}
		}
		return s.job(c, how, func(ctx context.Context) ([]A, error) { return do(w, ctx, queries) })
	})
}

var frames = sync.Pool{New: func() any { return new(msg.Frame) }}

// bindFrame gives a frame even with an error: an empty one that keeps the reader's place.
func bindFrame(s signature[FrameRequest, msg.Frame], how manner, read func(*world, context.Context, msg.FrameQuery, *msg.Frame) error) {
	bindJob(s, func(w *world, c *call, in []FrameRequest) job {
		return job{manner: how, work: func(ctx context.Context, _ func()) {
			request, f := first(in), frames.Get().(*msg.Frame)
			*f = msg.Frame{Bookmark: request.Since, Movers: f.Movers[:0], Events: f.Events[:0]}
			err := read(w, ctx, request.Query, f)
			s.finish(c, []msg.Frame{*f}, err)
			frames.Put(f)
		}}
	})
}

func withAPI[I, O any](do func(context.Context, client.API, I) (O, error)) func(*world, context.Context, I) (O, error) {
	return func(w *world, ctx context.Context, in I) (O, error) { return do(ctx, w.API, in) }
}

func withoutInput[T, O any](do func(T, context.Context) (O, error)) func(T, context.Context, nothing) (O, error) {
	return func(t T, ctx context.Context, _ nothing) (O, error) { return do(t, ctx) }
}
