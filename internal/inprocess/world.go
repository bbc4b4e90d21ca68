package inprocess

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const owner = "engine"

var errClosed = msg.Errorf(msg.CodeUnavailable, "the engine is closed")

// A World is safe for concurrent use. It has no clock of its own: each write
// makes a tick, and so does a read if the last one is a tick period old.
type World struct {
	*common
	answerer *query.Answerer
	latest   snapshot.Latest
	watches  watches
	ended    atomic.Pointer[msg.Error] // what calls fail with, once it is closed or removed
	nextStep atomic.Pointer[time.Time] // when the movers next step; nil if there are none

	patching     sync.Mutex    // held by SetPatches, and taken before mu
	patchReplies []world.Reply // under mu

	mu           sync.Mutex // held while writing
	world        *world.World
	cache        *mapcache.Cache
	refused      error    // why a tick gave up the latest reload
	reloads      int      // begun so far
	aside        []func() // what a reload has to do with the locks let go
	packer       batch.Packer
	session, seq uint64
	pathsAsked   int // for movers, since the last step
}

// Answerer returns what answers the world's queries.
func (w *World) Answerer() *query.Answerer { return w.answerer }

// Snapshot returns the present tick. If a tick period has passed since the last,
// it first makes one, so that movers walk, agents expire and layers fade.
func (w *World) Snapshot() *snapshot.Snapshot {
	if w.due() && w.mu.TryLock() { // if it is locked, a tick is on its way
		defer w.mu.Unlock()
		w.catchUp()
	}
	return w.latest.Get()
}

func (w *World) due() bool {
	now := w.now()
	if next := w.nextStep.Load(); next != nil {
		return !now.Before(*next)
	}
	s := w.latest.Get()
	return s.AgeMS(now)*s.Config.TickRate >= 1000
}

// catchUp makes the ticks that the time calls for.
func (w *World) catchUp() {
	if w.step(); w.nextStep.Load() == nil && w.due() && w.ended.Load() == nil {
		w.tick()
	}
}

// tick makes one tick that holds everything submitted, in which no mover steps.
func (w *World) tick() []world.Reply {
	now := w.now()
	w.world.Begin(now)
	return w.finish(now)
}

func (w *World) finish(now time.Time) []world.Reply {
	if w.cache.Missing(mapcache.Urgent) > 0 {
		w.withPool(w.world.Complete)
	}
	made := w.world.Finish(now)
	w.refused = cmp.Or(made.Refused, w.refused)
	w.latest.Set(made.Snapshot)
	if w.world.MoverStats().Movers == 0 {
		w.nextStep.Store(nil)
	} else if w.nextStep.Load() == nil {
		w.nextStep.Store(new(now.Add(w.period())))
	}
	return w.keepPatchReplies(made.Replies)
}

// write submits n rows, in the updates that pack makes of those from a given row
// on, and commits them in one tick.
func (w *World) write(ctx context.Context, op msg.Op, n int, pack func(from int) (msg.Update, int)) (msg.Ack, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.usable(ctx); err != nil {
		return msg.Ack{}, err
	}
	w.step()
	type part struct {
		first, rows int
		reply       *msg.UpdateReply // nil until the tick
	}
	var parts []part
	for first := 0; first < n; {
		u, rows := pack(first)
		w.seq++
		u.V, u.Op, u.Owner, u.Session, u.Seq, u.Tick = msg.Version, op, owner, w.session, w.seq, w.world.Tick()
		parts = append(parts, part{first, rows, w.world.Submit(&u, string(op), w.now())})
		first += rows
	}
	if op == msg.OpPatches {
		if w.bake(); w.ended.Load() != nil {
			return msg.Ack{}, w.ended.Load()
		}
	}
	replies := w.tick()
	if op == msg.OpPatches {
		replies, w.patchReplies = w.patchReplies, nil
	}
	ack := msg.Ack{Tick: w.world.Tick(), Errors: []msg.RowError{}}
	for _, p := range parts {
		if p.reply == nil {
			p.reply, replies = &replies[0].UpdateReply, replies[1:]
		}
		batch.Merge(&ack, p.reply, p.first, p.rows)
	}
	return ack, nil
}

func (w *World) usable(ctx context.Context) error {
	if why := w.ended.Load(); why != nil {
		return why
	}
	return ctx.Err()
}

// Disown removes all that was upserted, claimed or placed as owned, as a client's leaving does.
func (w *World) Disown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended.Load() == nil {
		w.world.Submit(&msg.Update{V: msg.Version, Op: msg.OpBye, Owner: owner, Session: w.session}, "", w.now())
		w.hello()
		w.bake()
		w.tick()
	}
}

// Ended returns a world whose every call fails with why.
func Ended(why *msg.Error) *World {
	w := new(World)
	w.ended.Store(why)
	return w
}

func (w *World) end(why *msg.Error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended.CompareAndSwap(nil, why) {
		w.world.Close()
	}
}
