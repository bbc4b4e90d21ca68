package query

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// rowsPerWorker is how many rows of a batch make one more goroutine worthwhile.
const rowsPerWorker = 16

// A batch is one request's rows and their answers.
type batch[Q interface{ Freshness() msg.Fresh }, A any, S stamped[A]] struct {
	ctx      context.Context
	snapshot *snapshot.Snapshot
	now      time.Time
	queries  []Q
	answers  []A
	one      func(w *scratch, q *Q, out *A) *msg.Error
}

type stamped[A any] interface {
	*A
	Stamped() *msg.Stamp
}

// answerAll answers each row with one, which fills in out or refuses the row.
// It has checked the row's freshness and stamped out by then.
func answerAll[Q interface{ Freshness() msg.Fresh }, A any, S stamped[A]](
	ctx context.Context, a *Answerer, s *snapshot.Snapshot, now time.Time, qs []Q,
	one func(w *scratch, q *Q, out *A) *msg.Error,
) []A {
	b := batch[Q, A, S]{ctx: ctx, snapshot: s, now: now, queries: qs, answers: make([]A, len(qs)), one: one}
	b.run(a, nil)
	return b.answers
}

// run answers every row. Those that inOrder accepts, if it is not nil, are
// answered one after another, by one goroutine.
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
	share := func(w *scratch) {
		defer w.release()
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

func (b *batch[Q, A, S]) answer(w *scratch, i int) {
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
