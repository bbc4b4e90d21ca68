// Package query answers sample, best, explain and path queries from a snapshot.
// The pathfinder service and the in-process engine both call it, which is why
// their answers are equal.
package query

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Options configure an Answerer.
type Options struct {
	// Workers is the most goroutines that share one batch. Zero means one a core.
	Workers int
	// Background re-weights routes off the query path, and not on demand.
	Background bool
}

// The caches' sizes in bytes. A full one forgets what was least recently used.
const (
	formulaCacheBytes = 4 << 20
	mapCacheBytes     = 16 << 20
	peakCacheBytes    = 256 << 10
)

// rowsPerWorker is how many rows of a batch make one more goroutine worthwhile.
const rowsPerWorker = 16

// An Answerer answers batches of queries. It is safe for concurrent use.
type Answerer struct {
	options  Options
	idle     chan *worker // scratch memory not in use; any more is dropped
	formulas cache[formulaKey, *parsed]
	maps     cache[mapKey, influence.Map]
	peaks    cache[peakKey, []float64]
	routes   *routes
}

// New returns an Answerer. Close it when done.
func New(o Options) *Answerer {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	a := &Answerer{options: o, idle: make(chan *worker, 2*o.Workers+2), routes: newRoutes(o.Background)}
	a.formulas.limit, a.maps.limit, a.peaks.limit = formulaCacheBytes, mapCacheBytes, peakCacheBytes
	return a
}

// Advance says that a new tick is current. It never blocks.
func (a *Answerer) Advance(s *snapshot.Snapshot) { a.routes.advance(s) }

// Close stops the Answerer's background work.
func (a *Answerer) Close() { a.routes.close() }

// acquire returns scratch memory for answering from s.
func (a *Answerer) acquire(s *snapshot.Snapshot) *worker {
	var w *worker
	select {
	case w = <-a.idle:
	default:
	}
	if w == nil || w.level != s.Config.Level {
		w = &worker{answerer: a, level: s.Config.Level}
	}
	w.snapshot = s
	return w
}

func (a *Answerer) release(w *worker) {
	w.snapshot = nil
	w.reader.Release()
	select {
	case a.idle <- w:
	default:
	}
}

// A batch is one request's rows and their answers.
type batch[Q interface{ Freshness() msg.Fresh }, A any, S stamped[A]] struct {
	ctx      context.Context
	snapshot *snapshot.Snapshot
	now      time.Time
	queries  []Q
	answers  []A
	one      func(w *worker, q *Q, out *A) *msg.Error
}

type stamped[A any] interface {
	*A
	Stamped() *msg.Stamp
}

// answerAll answers each row with one, which fills in out or refuses the row.
// It has checked the row's freshness and stamped out by then.
func answerAll[Q interface{ Freshness() msg.Fresh }, A any, S stamped[A]](
	ctx context.Context, a *Answerer, s *snapshot.Snapshot, now time.Time, qs []Q,
	one func(w *worker, q *Q, out *A) *msg.Error,
) []A {
	b := batch[Q, A, S]{ctx: ctx, snapshot: s, now: now, queries: qs, answers: make([]A, len(qs)), one: one}
	b.run(a, nil)
	return b.answers
}

// run answers every row. Those that inOrder accepts, if it is not nil, are
// answered one after another, by one worker.
func (b *batch[Q, A, S]) run(a *Answerer, inOrder func(*Q) bool) {
	if len(b.queries) == 0 {
		return
	}
	if b.snapshot == nil {
		for i := range b.answers {
			S(&b.answers[i]).Stamped().Error = msg.Errorf(msg.CodeNotReady, "the world has no tick yet")
		}
		return
	}
	var next atomic.Int64
	share := func(w *worker) {
		defer a.release(w)
		for i := int(next.Add(1)) - 1; i < len(b.queries); i = int(next.Add(1)) - 1 {
			if inOrder == nil || !inOrder(&b.queries[i]) {
				b.answer(w, i)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(a.options.Workers, len(b.queries)/rowsPerWorker) - 1 {
		helpers.Go(func() { share(a.acquire(b.snapshot)) })
	}
	w := a.acquire(b.snapshot)
	for i := range b.queries {
		if inOrder != nil && inOrder(&b.queries[i]) {
			b.answer(w, i)
		}
	}
	share(w)
	helpers.Wait()
}

func (b *batch[Q, A, S]) answer(w *worker, i int) {
	q, out := &b.queries[i], &b.answers[i]
	stamp := b.snapshot.Stamp(b.now, (*q).Freshness())
	if err := b.ctx.Err(); err != nil && stamp.Error == nil {
		stamp.Error = msg.Errorf(msg.CodeUnavailable, "the request ended before this query was answered: %v", err)
	}
	*S(out).Stamped() = stamp
	if stamp.Error != nil {
		return
	}
	if stamp.Error = b.one(w, q, out); stamp.Error != nil {
		var blank A
		*out = blank
		*S(out).Stamped() = stamp
	}
}

// A parsed is a formula and what is known of it in one world.
type parsed struct {
	*formula.Program
	partisan *formula.Term // the first term that needs a faction, if any
	lowest   float64       // it never falls below this
	shared   bool          // it needs no more of an asker than a faction
}
