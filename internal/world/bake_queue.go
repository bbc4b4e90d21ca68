package world

import (
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A bakeQueue holds changes to patches back until the tiles that they touch are baked. Gates and
// obstacles pass them. Changes are taken a batch at a time, so a stream of them cannot starve the first.
type bakeQueue struct {
	// ready has the patches and baked tiles that the next transition takes, and index is theirs.
	ready snapshot.Table
	index tileIndex
	batch *bakeBatch
	since ordering.Arrival // the earliest change that is in neither
}

// A bakeBatch is the patches as they were when it began.
type bakeBatch struct {
	patches      snapshot.Table
	since, until ordering.Arrival
	baked        map[uint64]bakedTile // by the hashes of their inputs
	unasked, out []*Bake
}

// oldest returns the earliest change that is not ready, or 0.
func (q *bakeQueue) oldest() ordering.Arrival {
	if q.batch == nil {
		return q.since
	}
	return ordering.Earlier(q.since, q.batch.since)
}

// restartBaking has the queue go on from the applied table. Changes from since on are still to be made.
func (w *World) restartBaking(since ordering.Arrival) {
	q := &w.gates.baking
	if q.batch != nil {
		for _, b := range q.batch.out {
			b.over = true
		}
	}
	*q = bakeQueue{ready: w.gates.applied.Only(snapshot.Patch, snapshot.BakedTile), since: since}
	q.index, _ = q.index.next(w.Config().Level, snapshot.Table{}, q.ready)
}

// AskBakes returns the jobs that changes to geometry patches have newly called for. The caller has
// each run, as often as it takes, until TakeBake accepts its results or it is no longer Wanted.
// A Prompt world runs, in its next tick, those that nobody has asked for.
func (w *World) AskBakes() (bakes []*Bake) {
	w.advanceBaking(false)
	if b := w.gates.baking.batch; b != nil {
		bakes, b.out, b.unasked = b.unasked, append(b.out, b.unasked...), nil
	}
	return bakes
}

// TakeBake takes a job's results, at any time. After an error the job is still wanted.
func (w *World) TakeBake(job *Bake, results []bakejob.Result) error {
	if job.over {
		return nil
	}
	tiles, err := job.read(results)
	if err != nil {
		return err
	}
	b := w.gates.baking.batch
	for _, tile := range tiles {
		b.baked[tile.entry.Input] = tile
	}
	job.over, b.out = true, slices.DeleteFunc(b.out, func(other *Bake) bool { return other == job })
	// Carving starts now and not with the next tick, so that tick can have the new ground.
	if len(b.out) == 0 && !w.options.Prompt && w.reload == nil && w.head.Kernel == influence.Version {
		w.planTransition()
	}
	return nil
}

// Baking reports whether changes wait for tiles to be baked.
func (w *World) Baking() bool { return w.gates.baking.batch != nil }

// advanceBaking makes ready all that it can. If here is set, it runs the jobs that nobody has asked for.
func (w *World) advanceBaking(here bool) {
	for q := &w.gates.baking; q.oldest() != 0; {
		if q.batch == nil {
			q.batch = &bakeBatch{patches: w.gates.next.Only(snapshot.Patch), since: q.since, until: w.arrival, baked: map[uint64]bakedTile{}}
			q.since = 0
		}
		b := q.batch
		if here && len(b.unasked) > 0 {
			maps.Copy(b.baked, bakeHere(b.unasked, w.options.Workers))
			b.unasked = nil
		}
		if len(b.unasked)+len(b.out) > 0 {
			return
		}
		w.planBatch(b)
	}
}

// planBatch does one of three things: it refuses patches that cannot be baked, asks for the tiles that
// the batch lacks, or makes it ready.
func (w *World) planBatch(b *bakeBatch) {
	q, level := &w.gates.baking, w.Config().Level
	index, inputs := q.index.next(level, q.ready, b.patches)
	table, refused := q.ready.WithAll(snapshot.Patch, b.patches), false
	var missing []*tileInput
	for _, in := range inputs {
		tile, done := b.baked[in.hash]
		if in.bytes > msg.MaxTilePatchBytes {
			tile.refused = errCrowdedTile
		}
		switch {
		case len(in.patches) == 0:
			table = table.Without(in.key())
		case tile.refused != nil && w.refusePatches(b, in, tile.refused):
			refused = true
		case done:
			if was := table.Get(in.key()); tile.entry.Source.Same(was.LiveSource()) && was != nil {
				tile.entry.Source, tile.entry.Patch = was.Source, was.Patch // which the ground has
			}
			table = table.With(tile.entry)
		default:
			table, missing = table.With(&snapshot.Entry{Key: in.key()}), append(missing, in)
		}
	}
	if err := checkBakedSize(table); err != nil && !refused {
		for _, in := range inputs {
			refused = w.refusePatches(b, in, err) || refused
		}
	}
	switch {
	case refused:
		w.removeOrphanedEntries() // one that has come back may have lost its owner
	case len(missing) > 0:
		b.unasked = newBakes(level, missing)
	default:
		q.ready, q.index, q.batch = table, index, nil
		w.gates.since = ordering.Earlier(w.gates.since, b.since)
	}
}

// refusePatches takes back the patches that a batch puts in a tile, and reports whether there are any.
func (w *World) refusePatches(b *bakeBatch, in *tileInput, cause error) (found bool) {
	g, why := &w.gates, msg.Errorf(msg.CodeLimit, "the patch cannot be baked: %v", cause)
	for _, p := range in.patches {
		key := snapshot.Key{Kind: snapshot.Patch, Name: p.Name()}
		was, is := g.baking.ready.Get(key), b.patches.Get(key)
		if was.LiveSource().Same(is.LiveSource()) {
			continue
		}
		restore := func(t snapshot.Table) snapshot.Table {
			if was == nil {
				return t.Without(key)
			}
			return t.With(was)
		}
		found, b.patches = true, restore(b.patches)
		// A row that came later is refused too if it left the patch as it is, as a retry does.
		until := b.until
		if g.next.Get(key).LiveSource().Same(is.Source) {
			g.moveTo(restore(g.next))
			until = w.arrival
		}
		for _, u := range w.waiting {
			if u.op == msg.OpPatches && b.since <= u.arrival && u.arrival <= until {
				w.refuseEntries(u, why, func(k snapshot.Key) bool { return k == key })
			}
		}
	}
	return found
}
