package agents

import (
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// rowsPerWorker is how many rows are worth a core.
const rowsPerWorker = 4096

// ApplyPending snaps the pending rows on up to workers cores, and gives the reducer those that
// change the layers. It stages those whose maps are missing, and returns how many it applied.
func (t *Table) ApplyPending(r *reducer.Reducer, workers int) (applied int) {
	if t.pendingSince != 0 {
		applied = t.applyPending(r, workers)
	}
	for _, c := range t.chunks {
		applied, c.snapped = applied+c.snapped, 0
		c.rewritten, c.writes = 2*c.writes > 3*c.len(), 0
	}
	if t.transition.region != nil && t.transition.rekey == nil {
		t.gather(r)
	}
	return applied
}

func (t *Table) applyPending(r *reducer.Reducer, workers int) (applied int) {
	closed := t.transition.closed()
	rows := 0
	for _, c := range t.chunks {
		rows += c.pending.count()
	}
	queues := r.Queues(parallel.Workers(workers, rows, rowsPerWorker))
	parallel.For(len(queues), len(t.chunks), func(worker, n int) {
		c := t.chunks[n]
		c.snap(&c.pending.marks, r.Resolver(), queues[worker], closed)
	})
	t.pendingSince = 0
	for n, c := range t.chunks {
		for i := range c.pending.all {
			switch {
			case c.staged.has(i) || c.touches(i, &c.next[i], closed):
				t.pendingSince = ordering.Earlier(t.pendingSince, c.pending.of(i))
				continue
			case c.touches(i, &c.next[i], t.transition.region):
				t.stage(int32(n)<<column.ChunkShift|i, reducer.Wait{})
			case t.apply(r, c, i, &c.next[i]):
				applied++
			default:
				t.stage(int32(n)<<column.ChunkShift|i, r.Lacked())
			}
			c.pending.drop(i)
		}
	}
	return applied
}

// ApplyStaged applies the staged rows whose maps have come, and returns how many. If ApplyPending is
// to follow, a removal takes the place of a staged row, whose new maps nobody needs any more.
func (t *Table) ApplyStaged(r *reducer.Reducer, pendingFollows bool) (applied int) {
	kept := 0
	for k := range t.staged {
		row := &t.staged[k]
		switch c, i := t.at(row.slot); {
		case pendingFollows && c.pending.has(i) && !c.next[i].State.Live():
			t.unstage(*row)
			continue
		case r.Waits(&row.wait):
		case t.apply(r, c, i, &row.record):
			applied++
			continue
		default:
			row.wait = r.Lacked()
		}
		if kept != k {
			t.staged[kept] = *row
		}
		kept++
	}
	clear(t.staged[kept:])
	if t.staged = t.staged[:kept]; kept == 0 && cap(t.staged) > column.ChunkLen {
		t.staged = nil
	}
	return applied
}

// Replace moves the table to another config and its ground. applied takes the place of what Applied yields,
// and convert is given every accepted record.
func (t *Table) Replace(applied []snapshot.Record, level *graph.Level, convert func(snapshot.Record) snapshot.Record) {
	for _, row := range t.staged {
		t.unstage(row)
	}
	t.staged = nil
	for _, c := range t.chunks {
		for i := range c.len() {
			c.next[i], c.cells[i] = convert(c.next[i]), graph.NoCell
			if c.applied.Traits[i].State.Live() {
				t.set(c, i, &applied[0], standsInside(&applied[0], level))
				applied = applied[1:]
			}
		}
	}
}

// touches reports whether a slot's agent is in a region, or would be with another record.
func (c *chunk) touches(i int32, record *snapshot.Record, region *reducer.Region) bool {
	if region == nil {
		return false
	}
	was := c.applied.Record(i)
	return was.State.Live() && region.Has(&was.Pose) || record.State.Live() && region.Has(&record.Pose)
}

// apply replaces an applied record, unless a map is missing.
func (t *Table) apply(r *reducer.Reducer, c *chunk, i int32, record *snapshot.Record) bool {
	if was := c.applied.Record(i); !r.Change(&was, record) {
		return false
	}
	c.staged.drop(i)
	t.set(c, i, record, standsInside(record, r.Resolver().Level()))
	return true
}

// stage holds a slot's pending row until its maps have come.
func (t *Table) stage(slot int32, wait reducer.Wait) {
	c, i := t.at(slot)
	t.staged = append(t.staged, stagedRow{slot, c.next[i], wait})
	c.staged.add(i, c.pending.of(i))
	c.sources[i] = reducer.Source{}
}

// unstage makes a staged row's slot pending again.
func (t *Table) unstage(row stagedRow) {
	c, i := t.at(row.slot)
	since := c.staged.of(i)
	c.staged.drop(i)
	c.pending.drop(i)
	t.markChanged(c, i, since)
}

// set replaces an applied record and keeps the counts.
func (t *Table) set(c *chunk, i int32, record *snapshot.Record, inside bool) {
	c.inside.set(i, inside)
	t.count(c.applied.Traits[i].State, c.applied.Node[i], -1)
	t.count(record.State, record.Node, 1)
	c.set(i, record)
}

func (t *Table) count(state snapshot.State, node graph.NodeID, sign int) {
	if state.Live() {
		t.live += sign
		if node == graph.NoNode {
			t.offMesh += sign
		}
	}
}

func (c *chunk) set(i int32, record *snapshot.Record) {
	c.moved = true
	c.traits = c.traits || c.applied.Traits[i] != record.Traits
	c.applied.Set(i, record)
	if c.sources[i] = (reducer.Source{}); !c.staged.has(i) && c.next[i].Traits == record.Traits {
		c.sources[i] = reducer.SourceOf(&record.Traits)
	}
}
