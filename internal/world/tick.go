package world

import (
	"cmp"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Tick is what Finish made.
type Tick struct {
	Snapshot *snapshot.Snapshot
	// Replies acknowledge the updates that the snapshot holds. They may be
	// sent only once it is committed.
	Replies   []Reply
	Rows      int // changes applied
	CacheHits int // maps added or subtracted
	// Refused, if set, is why the reload that was being prepared has been given up.
	Refused error
}

// Begin starts a tick. Afterwards the cache's queue has the maps that it lacks.
func (w *World) Begin(now time.Time) {
	w.open(now)
	w.Advance()
}

// open starts a tick, and removes what has expired.
func (w *World) open(now time.Time) {
	w.head.TimeMS = max(w.head.TimeMS, now.UnixMilli())
	w.ticking, w.admitted, w.applied, w.refused, w.rekeyable = true, false, 0, nil, maxAgentsInTick
	if w.options.Prompt {
		w.rekeyable = math.MaxInt
	}
	w.arrival++ // of the removals below
	w.cache.TakeShelves()
	w.backlog.begin(w.arrival, w.head.TimeMS)
	w.expireOwners(now)
	w.expireEntries()
	w.table.Expire(w.head.TimeMS, w.head.Tick, w.arrival)
}

// Advance applies what it can with the maps now at hand. That may show that
// more are missing.
func (w *World) Advance() {
	w.advanceTransition()
	if w.admitted {
		w.applied += w.table.ApplyStaged(w.reducer, false)
		return
	}
	if w.change == nil && (!w.runUpgrade() || !w.runReload()) {
		return // rows wait, so that the set of maps that the switch needs stays the same
	}
	w.applied += w.table.ApplyStaged(w.reducer, true)
	w.planTransition()
	w.beginTransition()
	w.applied += w.table.ApplyPending(w.reducer, w.options.Workers)
	w.admitted = true
	w.advanceTransition()
}

// Complete applies every change, with maps from a pool. It is for a Prompt world that has no propagators.
func (w *World) Complete(pool *mapcache.Pool) {
	for w.cache.Missing(mapcache.Urgent) > 0 {
		for w.cache.Missing(mapcache.Urgent) > 0 {
			pool.Supply(w.cache, mapcache.Urgent, func(work func()) { work() })
		}
		w.Advance()
	}
}

// Finish ends the tick with whatever could be applied.
func (w *World) Finish(now time.Time) Tick {
	w.Advance()
	w.settleMovers()
	w.head.Tick++
	w.head.TimeMS = max(w.head.TimeMS, now.UnixMilli())
	unapplied := w.table.OldestWaiting()
	w.head.HeldSinceMS = w.backlog.since(ordering.Earlier(ordering.Earlier(unapplied, w.oldestGate()), w.gates.baking.oldest()))
	prev := w.last
	s := &snapshot.Snapshot{
		Head:   w.head,
		Config: w.Config(),
		Level:  w.level(),
		Layers: w.reducer.Reduce(w.options.Workers, w.head.TimeMS),
		Agents: w.table.Publish(&prev.Agents, w.options.Workers),
		Table:  w.gates.applied,
		Owners: w.sessions.publish(),
	}
	s.Movers = w.movers.Publish(&prev.Movers, &s.Head, w.options.Workers)
	before := prev
	if prev.Config != s.Config || prev.Tick == 0 {
		prev = nil
	}
	w.composer.Compose(prev, s)
	w.last, w.ticking = s, false
	w.cache.Sweep()
	made := Tick{Snapshot: s, Replies: w.acknowledge(unapplied), Rows: w.applied, CacheHits: w.reducer.TakeHits(), Refused: cmp.Or(w.refused, w.refuseHugeReload())}
	w.noteInstance(before, s)
	return made
}

// Config returns the config that the tick being made runs under.
func (w *World) Config() *config.Config { return w.reducer.Resolver().Config }

// level returns the ground that the layers are summed on.
func (w *World) level() *graph.Level { return w.reducer.Resolver().Level() }
