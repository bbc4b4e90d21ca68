package query

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// runsPerWorker is how many runs of a batch make one more goroutine worthwhile. A run is one row,
	// or prefetchedRows of a query that spends most of its time waiting for memory.
	runsPerWorker  = 16
	prefetchedRows = 8
)

// answerAll answers each row with one, which fills in out or refuses the row. It has checked the
// row's freshness and stamped out by then. The rows that inOrder accepts, if it is not nil, are
// answered one after another, by one goroutine.
func answerAll[Q interface{ Freshness() msg.Fresh }, A any, S msg.Answer[A]](
	ctx context.Context, a *Answerer, s *snapshot.Snapshot, now time.Time, qs []Q,
	inOrder func(*Q) bool, one func(w *scratch, q *Q, out *A) *msg.Error,
) []A {
	return answerRuns[Q, A, S](ctx, a, s, now, qs, inOrder, nil, one)
}

// answerRuns is answerAll that shows each run of rows to prefetch first, unless that is nil.
func answerRuns[Q interface{ Freshness() msg.Fresh }, A any, S msg.Answer[A]](
	ctx context.Context, a *Answerer, s *snapshot.Snapshot, now time.Time, qs []Q,
	inOrder func(*Q) bool, prefetch func(w *scratch, run []Q), one func(w *scratch, q *Q, out *A) *msg.Error,
) []A {
	answers := make([]A, len(qs))
	if s == nil || len(qs) == 0 {
		for i := range answers {
			S(&answers[i]).Stamped().Error = msg.Errorf(msg.CodeNotReady, "the world has no tick yet")
		}
		return answers
	}
	b := &sharedBatch[Q, A, S]{ctx: ctx, snapshot: s, now: now, rows: qs, answers: answers, inOrder: inOrder, prefetch: prefetch, one: one, run: 1}
	if prefetch != nil {
		b.run = prefetchedRows
	}
	for range min(a.options.Workers, len(qs)/b.run/runsPerWorker) - 1 {
		b.helpers.Go(func() { b.share(a.acquire(s)) })
	}
	w := a.acquire(s)
	for i := range qs {
		if inOrder != nil && inOrder(&qs[i]) {
			b.answer(w, i)
		}
	}
	b.share(w)
	b.helpers.Wait()
	return answers
}

// A sharedBatch is what the goroutines that answer some rows share.
type sharedBatch[Q interface{ Freshness() msg.Fresh }, A any, S msg.Answer[A]] struct {
	ctx      context.Context
	snapshot *snapshot.Snapshot
	now      time.Time
	rows     []Q
	answers  []A
	inOrder  func(*Q) bool
	prefetch func(w *scratch, run []Q)
	one      func(w *scratch, q *Q, out *A) *msg.Error

	run     int // its number of rows
	taken   atomic.Int64
	helpers parallel.Group
}

// share answers runs until none is left, and releases w.
func (b *sharedBatch[Q, A, S]) share(w *scratch) {
	defer w.release()
	for first := int(b.taken.Add(1)-1) * b.run; first < len(b.rows); first = int(b.taken.Add(1)-1) * b.run {
		end := min(first+b.run, len(b.rows))
		if end-first > 1 {
			b.prefetch(w, b.rows[first:end])
		}
		for i := first; i < end; i++ {
			if b.inOrder == nil || !b.inOrder(&b.rows[i]) {
				b.answer(w, i)
			}
		}
	}
}

func (b *sharedBatch[Q, A, S]) answer(w *scratch, i int) {
	stamp, out := b.snapshot.Stamp(b.now, b.rows[i].Freshness()), S(&b.answers[i])
	if err := b.ctx.Err(); err != nil && stamp.Error == nil {
		stamp.Error = msg.Errorf(msg.CodeUnavailable, "the request ended before this query was answered: %v", err)
	}
	if *out.Stamped() = stamp; stamp.Error != nil {
		return
	}
	if stamp.Error = b.one(w, &b.rows[i], out); stamp.Error != nil {
		clear(b.answers[i : i+1])
		*out.Stamped() = stamp
	}
}
