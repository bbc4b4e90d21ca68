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
	answer := func(w *scratch, i int) {
		stamp, out := s.Stamp(now, qs[i].Freshness()), S(&answers[i])
		if err := ctx.Err(); err != nil && stamp.Error == nil {
			stamp.Error = msg.Errorf(msg.CodeUnavailable, "the request ended before this query was answered: %v", err)
		}
		if *out.Stamped() = stamp; stamp.Error != nil {
			return
		}
		if stamp.Error = one(w, &qs[i], out); stamp.Error != nil {
			clear(answers[i : i+1])
			*out.Stamped() = stamp
		}
	}
	var next atomic.Int64
	rows := 1
	if prefetch != nil {
		rows = prefetchedRows
	}
	share := func(w *scratch) {
		defer w.release()
		for first := int(next.Add(1)-1) * rows; first < len(qs); first = int(next.Add(1)-1) * rows {
			end := min(first+rows, len(qs))
			if end-first > 1 {
				prefetch(w, qs[first:end])
			}
			for i := first; i < end; i++ {
				if inOrder == nil || !inOrder(&qs[i]) {
					answer(w, i)
				}
			}
		}
	}
	var helpers parallel.Group
	for range min(a.options.Workers, len(qs)/rows/runsPerWorker) - 1 {
		helpers.Go(func() { share(a.acquire(s)) })
	}
	w := a.acquire(s)
	for i := range qs {
		if inOrder != nil && inOrder(&qs[i]) {
			answer(w, i)
		}
	}
	share(w)
	helpers.Wait()
	return answers
}
