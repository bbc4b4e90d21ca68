package inprocess

import (
	"context"
	"math"
	"sync"

	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// watches are a world's, in the two halves that a client and a pathfinder would hold.
type watches struct {
	mu     sync.Mutex
	ledger watching.Ledger
	set    *query.WatchSet // nil until the first poll
}

// Watch adds or replaces watches.
func (w *World) Watch(ctx context.Context, watches []msg.Watch) (msg.Ack, error) {
	checks, err := ask(ctx, w, watching.Queries(watches), w.answerer.CheckWatch)
	if err != nil {
		return msg.Ack{}, err
	}
	w.watches.mu.Lock()
	defer w.watches.mu.Unlock()
	return w.watches.ledger.Add(watches, checks), nil
}

// Unwatch removes watches.
func (w *World) Unwatch(ctx context.Context, ids []msg.WatchID) error {
	if err := w.usable(ctx); err != nil {
		return err
	}
	w.watches.mu.Lock()
	defer w.watches.mu.Unlock()
	w.watches.ledger.Remove(ids...)
	return nil
}

// PollEvents looks at the watches in the present tick, and returns what has changed.
func (w *World) PollEvents(ctx context.Context) (msg.Events, error) {
	if err := w.usable(ctx); err != nil {
		return msg.Events{}, err
	}
	all := &w.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.set == nil {
		all.set = w.answerer.NewWatchSet()
	}
	changes := all.ledger.Changes(math.MaxInt)
	if err := all.set.Change(&changes); err != nil {
		return msg.Events{}, err
	}
	// A poll that was cut short has left a pass on an older tick, which is finished first.
	s := w.Snapshot()
	for all.set.Snapshot() != s || !all.set.Current() {
		events := all.set.Step(s, math.MaxInt, func() bool { return ctx.Err() != nil })
		all.ledger.Apply(all.set.Snapshot().Tick, events)
		if err := ctx.Err(); err != nil {
			return msg.Events{}, err
		}
	}
	return msg.Events{Events: all.ledger.Take(), Tick: s.Tick, AgeMS: s.AgeMS(w.now())}, nil
}

// WaitEvents polls after each write, and at least once a tick period, until there are events.
func (w *World) WaitEvents(ctx context.Context) (msg.Events, error) {
	for {
		news, err := w.PollEvents(ctx)
		if err != nil || len(news.Events) > 0 {
			return news, err
		}
		period, cancel := context.WithTimeout(ctx, w.period())
		w.latest.Wait(period, news.Tick+1)
		cancel()
	}
}
