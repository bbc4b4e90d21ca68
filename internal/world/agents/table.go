// Package agents is the table of a world's agents while it changes. A change to a slot is first
// pending, where newer ones replace it. A tick then applies it to the layers, or stages it until its
// maps arrive. A staged change is not replaced by a newer move, so an agent that never stops still
// gets through.
package agents

import (
	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Table is not safe for concurrent use.
type Table struct {
	slots
	staged       []stagedRow
	transition   transition
	pendingSince ordering.Arrival // the earliest of the chunks'
	deadlines    deadlines
	left         []uint64 // scratch: for each core, a bit for each row of an update that it did not write
	driver       Driver   // nil until a slot is driven

	live, offMesh int // among the applied records
}

// A chunk is the slots that one chunk of each column holds, or in a small table the first few of them.
// Chunks share nothing, so cores can work on one each.
type chunk struct {
	applied snapshot.Rows // what the layers hold
	// next has the newest accepted; its Node is unset while pending. Updates come in
	// any order, so each of these lies in one piece.
	next  []snapshot.Record
	cells []graph.CellID // where it last snapped, as a hint
	// sources is zero but for an agent that has nothing staged, and the same traits in
	// applied and next. A tick can move such an agent without reading those.
	sources         []reducer.Source
	pending, staged changes

	inside marks // the applied agents that stand in a solid
	// driven has the slots that the driver is told of, and walks those of them that it moves.
	driven, walks marks

	moved, traits bool // what has changed in applied since it was packed
	snapped       int  // the rows that snap has applied since the last tick
	// writes counts the rows since then that came in runs. rewritten says that the tick before had many more than slots.
	writes    int32
	rewritten bool
}

func (c *chunk) len() int32 { return int32(len(c.next)) }

func (c *chunk) grow(n int) {
	c.applied, c.next, c.cells, c.sources = c.applied.Grown(n), snapshot.Grown(c.next, n), snapshot.Grown(c.cells, n), snapshot.Grown(c.sources, n)
	c.pending.since, c.staged.since = snapshot.Grown(c.pending.since, n), snapshot.Grown(c.staged.since, n)
}

// chunkArrays is the memory of a whole chunk.
type chunkArrays struct {
	next            [column.ChunkLen]snapshot.Record
	cells           [column.ChunkLen]graph.CellID
	sources         [column.ChunkLen]reducer.Source
	pending, staged [column.ChunkLen]ordering.Arrival
	applied         snapshot.RowArrays
}

func (a *chunkArrays) chunk() *chunk {
	return &chunk{
		applied: a.applied.Rows(), next: a.next[:], cells: a.cells[:], sources: a.sources[:],
		pending: changes{since: a.pending[:]}, staged: changes{since: a.staged[:]},
	}
}

type stagedRow struct {
	slot   int32
	record snapshot.Record
	wait   reducer.Wait
}

// Resume returns a table that goes on from a tick's, on that ground. It takes new ids until it has limit, tombstones included.
func Resume(from *snapshot.Agents, level *graph.Level, limit int) *Table {
	t := &Table{slots: slots{byID: idmap.New(from.Count), limit: limit}, live: from.Count, offMesh: from.OffMesh}
	used := from.Slots()
	for used > 1 && used <= column.ChunkLen && from.Record(used-1).State == snapshot.Free {
		used--
	}
	for int(t.len()) < used {
		t.grow()
	}
	for slot := t.len() - 1; slot >= 0; slot-- {
		record := from.Record(int(slot))
		if record.State == snapshot.Free {
			t.free = append(t.free, slot)
			continue
		}
		c, i := t.at(slot)
		c.applied.Set(i, &record)
		c.inside.set(i, standsInside(&record, level))
		c.next[i], c.sources[i] = record, reducer.SourceOf(&record.Traits)
	}
	for n, c := range t.chunks { // apart, so that the misses of the table of ids overlap
		for i := range c.next {
			if c.next[i].State != snapshot.Free {
				t.byID.Set(c.next[i].ID, int32(n<<column.ChunkShift|i))
			}
		}
	}
	return t
}

// Held returns how many of some leading slots, any of which may be NoSlot, have an applied record as new as an update.
func (t *Table) Held(slots []int32, update ordering.Arrival) int {
	staged := len(t.staged)+len(t.transition.rows) > 0
	pending := t.pendingSince != 0 && t.pendingSince <= update
	unmarked := int32(-1) // the last word of marks that was found empty; an update's slots are mostly neighbours
	for k, slot := range slots {
		if slot>>6 == unmarked || slot == NoSlot {
			continue
		}
		switch c, i := t.at(slot); {
		case staged && c.staged.asOld(i, update) || pending && c.pending.asOld(i, update):
			return k
		case (!staged || *c.staged.word(i) == 0) && (!pending || *c.pending.word(i) == 0):
			unmarked = slot >> 6
		}
	}
	return len(slots)
}

// OldestWaiting returns the earliest change that has not been applied, or 0.
func (t *Table) OldestWaiting() ordering.Arrival {
	oldest := t.pendingSince
	for row := range t.waiting {
		c, i := t.at(row.slot)
		oldest = ordering.Earlier(oldest, c.staged.of(i))
	}
	return oldest
}

// NumStaged returns how many rows wait for maps.
func (t *Table) NumStaged() (n int) {
	for range t.waiting {
		n++
	}
	return n
}

// AnyOffMesh reports whether any agent is off the mesh.
func (t *Table) AnyOffMesh() bool { return t.offMesh > 0 }

// OffMesh reports whether a slot has an agent that is off the mesh.
func (t *Table) OffMesh(slot int32) bool {
	c, i := t.at(slot)
	return c.applied.Node[i] == graph.NoNode && c.applied.Traits[i].State.Live()
}

// Applied yields the agents that the layers hold, in slot order. Each is good until the next.
func (t *Table) Applied(yield func(*snapshot.Record) bool) {
	var record snapshot.Record
	for _, c := range t.chunks {
		for i := range c.len() {
			if record = c.applied.Record(i); record.State.Live() && !yield(&record) {
				return
			}
		}
	}
}

// Staged yields the records that wait for maps.
func (t *Table) Staged(yield func(*snapshot.Record) bool) {
	for row := range t.waiting {
		if !yield(&row.record) {
			return
		}
	}
}

// Accepted yields each slot's newest record, applied or not.
func (t *Table) Accepted(yield func(*snapshot.Record) bool) {
	for _, c := range t.chunks {
		for i := range c.next {
			if !yield(&c.next[i]) {
				return
			}
		}
	}
}

// Publish returns the applied records as the table that follows prev.
func (t *Table) Publish(prev *snapshot.Agents, workers int) snapshot.Agents {
	const chunksPerWorker = 16
	moved := 0
	for _, c := range t.chunks {
		if c.moved {
			moved++
		}
	}
	if len(t.chunks) == column.Chunks(prev.Slots()) && moved == 0 {
		return *prev
	}
	next := prev.Resized(len(t.chunks))
	next.Count, next.OffMesh = t.live, t.offMesh
	parallel.For(parallel.Workers(workers, moved, chunksPerWorker), len(t.chunks), func(_, n int) {
		if c := t.chunks[n]; c.moved {
			next.Pack(n, &c.applied, c.traits)
			c.moved, c.traits = false, false
		}
	})
	next.Seal(prev)
	return next
}
