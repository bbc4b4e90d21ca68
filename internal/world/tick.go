package world

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Tick is what Finish made.
type Tick struct {
	Snapshot *snapshot.Snapshot
	// Replies acknowledge the updates that the snapshot holds. They may be
	// sent only once it is committed.
	Replies []Reply
	Rows    int // changes applied
	// Refused, if set, is why the reload that was being prepared has been given up.
	Refused error
}

// Begin starts a tick. Afterwards the cache's queue has the maps that it lacks.
func (w *World) Begin(now time.Time) {
	w.head.TimeMS = max(w.head.TimeMS, now.UnixMilli())
	w.admitted, w.applied = false, 0
	w.arrival++ // of the removals below
	w.backlog.begin(w.arrival, w.head.TimeMS)
	w.expireOwners(now)
	w.table.expire(w.head.TimeMS, w.head.Tick, w.arrival)
	w.Advance()
}

// Advance applies what it can with the maps now at hand. That may show that
// more are missing.
func (w *World) Advance() {
	if !w.switchRules() {
		return // rows wait, so that the set of maps that the switch needs stays the same
	}
	w.retryStaged()
	if !w.admitted {
		w.admit()
		w.admitted = true
	}
}

// Complete applies every change, with maps from a pool. It is for a world that has no propagators.
func (w *World) Complete(pool *reducer.Pool) {
	for w.cache.Missing(reducer.Urgent) > 0 {
		for w.cache.Missing(reducer.Urgent) > 0 {
			pool.Supply(w.cache, reducer.Urgent, func(work func()) { work() })
		}
		w.Advance()
	}
}

// Finish ends the tick with whatever could be applied.
func (w *World) Finish(now time.Time) Tick {
	w.Advance()
	w.head.Tick++
	w.head.TimeMS = max(w.head.TimeMS, now.UnixMilli())
	unapplied := w.oldestRow()
	w.head.HeldSinceMS = w.backlog.since(earlier(unapplied, w.oldestGate()))
	prev := w.last
	s := &snapshot.Snapshot{
		Head:   w.head,
		Config: w.Config(),
		Layers: w.reducer.Reduce(w.options.Workers, w.head.TimeMS),
		Agents: w.table.publish(&prev.Agents, w.options.Workers),
		Owners: w.owners.publish(),
	}
	s.SetGates(w.gates.applied, prev)
	if prev.Config != s.Config || prev.Tick == 0 {
		prev = nil
	}
	w.composer.Compose(prev, s)
	w.last = s
	if w.change == nil { // a switch needs all its maps at once
		w.cache.Sweep(w.touchMaps)
	}
	return Tick{Snapshot: s, Replies: w.acknowledge(unapplied), Rows: w.applied, Refused: w.refuseHugeReload()}
}

// Config returns the config that the tick being made runs under.
func (w *World) Config() *config.Config { return w.reducer.Rules().Config }

// admit snaps the pending rows on all cores, and then applies or stages those
// that change the layers.
func (w *World) admit() {
	t := &w.table
	if t.pendingSince == 0 {
		return
	}
	parallel.For(w.options.Workers, len(t.blocks), func(_, c int) { t.blocks[c].snap(w.reducer.Rules()) })
	t.pendingSince = 0
	for c, b := range t.blocks {
		for _, step := range b.steps {
			w.reducer.Step(step)
		}
		w.applied += b.easy
		b.easy, b.steps = 0, b.steps[:0]
		if !b.anyPending {
			continue
		}
		b.anyPending = false
		for i := range int32(column.ChunkLen) {
			switch {
			case b.pending[i] == 0:
			case b.staged[i] != 0:
				b.anyPending = true
				t.pendingSince = earlier(t.pendingSince, b.pending[i])
			case w.apply(b, i, &b.next[i]):
				b.pending[i] = 0
			default:
				t.staged = append(t.staged, stagedRow{slot: int32(c)<<column.ChunkShift | i, record: b.next[i]})
				b.staged[i], b.pending[i], b.gaits[i] = b.pending[i], 0, reducer.Gait{}
			}
		}
	}
}

// apply replaces an applied record, unless a map is missing.
func (w *World) apply(b *block, i int32, record *snapshot.Record) bool {
	if was := b.applied.Record(i); !w.reducer.Change(&was, record) {
		return false
	}
	b.staged[i] = 0
	w.table.set(b, i, record)
	w.applied++
	return true
}

// retryStaged applies the staged rows whose maps have come. A removal takes
// the place of a staged row, whose new maps nobody needs any more.
func (w *World) retryStaged() {
	t := &w.table
	t.staged = slices.DeleteFunc(t.staged, func(row stagedRow) bool {
		b, i := t.at(row.slot)
		if !w.admitted && b.pending[i] != 0 && !b.next[i].State.Live() {
			t.unstage(row)
			return true
		}
		return w.apply(b, i, &row.record)
	})
}

// unstage makes a staged row's slot pending again.
func (t *table) unstage(row stagedRow) {
	b, i := t.at(row.slot)
	since := b.staged[i]
	b.staged[i], b.pending[i] = 0, 0
	t.touch(b, i, since)
}

// touchMaps marks the maps that are in the layers, and those that staged rows or a reload wait to add.
func (w *World) touchMaps() {
	if w.reload != nil && w.reload.pass != nil {
		for i := range w.reload.pass.rebuilt {
			w.reload.pass.rules.Touch(&w.reload.pass.rebuilt[i])
		}
	}
	rules := w.reducer.Rules()
	for record := range w.table.liveRecords() {
		rules.Touch(record)
	}
	for i := range w.table.staged {
		rules.Touch(&w.table.staged[i].record)
	}
}
