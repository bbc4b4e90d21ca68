package world

import (
	"iter"
	"math"
	"runtime"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A table holds the agents. A change to a slot is first pending, where newer
// ones replace it; a tick then applies it, or stages it until its maps arrive.
// A staged change is not replaced by a newer move, so an agent that never stops
// still gets through.
type table struct {
	blocks []*block
	slots  idmap.Map
	free   []int32 // unused slots; the last is taken first
	staged []stagedRow

	live, offMesh int     // among the applied records
	pendingSince  arrival // the earliest of the blocks'
	// No agent leaves before nextExpiry, a world time, and no removal is
	// forgotten before nextForget, a tick.
	nextExpiry, nextForget int64
}

// A block is the slots of one chunk. Blocks share nothing, so cores can work on one each.
type block struct {
	applied snapshot.Rows // what the layers hold
	// next has the newest accepted; its Node is unset while pending. Updates come in
	// any order, so each of these lies in one piece.
	next  [column.ChunkLen]snapshot.Record
	cells [column.ChunkLen]graph.CellID // where it last snapped, as a hint
	// gaits is zero but for an agent that has nothing staged, and the same traits in
	// applied and next. A tick can move such an agent without reading those.
	gaits [column.ChunkLen]reducer.Gait
	// pending and staged mark the earliest update that each slot's change stands for.
	pending [column.ChunkLen]arrival
	staged  [column.ChunkLen]arrival

	anyPending    bool
	moved, traits bool // what has changed in applied since it was packed
	// easy counts the rows that snap applied, and steps has those that the reducer must hear of.
	easy  int
	steps []reducer.Step
}

type stagedRow struct {
	slot   int32
	record snapshot.Record
}

func (t *table) at(slot int32) (*block, int32) {
	return t.blocks[slot>>column.ChunkShift], slot & (column.ChunkLen - 1)
}

func (t *table) restore(agents *snapshot.Agents) {
	t.slots = idmap.New(agents.Count)
	t.live, t.offMesh = agents.Count, agents.OffMesh
	for range column.Chunks(agents.Slots()) {
		t.blocks = append(t.blocks, new(block))
	}
	for slot := int32(agents.Slots()) - 1; slot >= 0; slot-- {
		record := agents.Record(int(slot))
		if record.State == snapshot.Free {
			t.free = append(t.free, slot)
			continue
		}
		b, i := t.at(slot)
		b.applied.Set(i, &record)
		b.next[i], b.gaits[i] = record, reducer.GaitOf(&record.Traits)
		t.slots.Set(record.ID, slot)
	}
}

// has reports whether a slot, which may be any number, is an id's.
func (t *table) has(slot int32, id msg.AgentID) bool {
	if uint(slot>>column.ChunkShift) >= uint(len(t.blocks)) {
		return false
	}
	b, i := t.at(slot)
	return b.next[i].ID == id && b.next[i].State != snapshot.Free
}

// find returns an id's slot, which is likely to be the guess.
func (t *table) find(id msg.AgentID, guess int32) (int32, bool) {
	if t.has(guess, id) {
		return guess, true
	}
	return t.slots.Get(id)
}

// guess sets slots to the likely ones of an update's rows, from first on, and has their
// records fetched from memory together.
func (t *table) guess(slots []int32, u *msg.Update, first int, prev int32) {
	if t.slots.Guess(slots, u.IDs[8*first:], prev, t.has) {
		return
	}
	sum := int64(0)
	for _, slot := range slots {
		b, i := t.at(slot)
		sum += b.next[i].Pos[0] + int64(b.next[i].State) + int64(b.pending[i])
	}
	runtime.KeepAlive(sum)
}

// add gives an id a slot, which the caller must fill.
func (t *table) add(id msg.AgentID) int32 {
	if len(t.free) == 0 {
		first := int32(len(t.blocks)) << column.ChunkShift
		t.blocks = append(t.blocks, new(block))
		for slot := first + column.ChunkLen - 1; slot >= first; slot-- {
			t.free = append(t.free, slot)
		}
	}
	slot := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	t.slots.Set(id, slot)
	return slot
}

// nudge notes that an update has moved a next record, and left its traits alone.
func (t *table) nudge(b *block, i int32, by arrival) {
	if b.pending[i] == 0 {
		b.pending[i], b.anyPending = by, true
		t.pendingSince = earlier(t.pendingSince, by)
	}
}

// touch notes that an update has changed a next record in any way.
func (t *table) touch(b *block, i int32, by arrival) {
	t.nudge(b, i, by)
	b.gaits[i] = reducer.Gait{}
	switch record := &b.next[i]; {
	case record.State == snapshot.Tombstone:
		t.nextForget = min(t.nextForget, record.Expires)
	case record.Expires != 0:
		t.nextExpiry = min(t.nextExpiry, record.Expires)
	}
}

// remove makes a slot's next record the memory of its removal.
func (t *table) remove(b *block, i int32, by arrival, now msg.Tick) {
	was := &b.next[i]
	*was = snapshot.Record{Seq: was.Seq, Traits: snapshot.Traits{
		ID: was.ID, Writer: was.Writer, Since: was.Since, State: snapshot.Tombstone, Expires: int64(now) + Horizon + 1,
	}}
	t.touch(b, i, by)
}

// set replaces an applied record and keeps the counts.
func (t *table) set(b *block, i int32, record *snapshot.Record) {
	t.count(b.applied.Traits[i].State, b.applied.Node[i], -1)
	t.count(record.State, record.Node, 1)
	b.set(i, record)
}

func (t *table) count(state snapshot.State, node graph.NodeID, sign int) {
	if state.Live() {
		t.live += sign
		if node == graph.NoNode {
			t.offMesh += sign
		}
	}
}

func (b *block) set(i int32, record *snapshot.Record) {
	b.moved = true
	b.traits = b.traits || b.applied.Traits[i] != record.Traits
	b.applied.Set(i, record)
	if b.gaits[i] = (reducer.Gait{}); b.staged[i] == 0 && b.next[i].Traits == record.Traits {
		b.gaits[i] = reducer.GaitOf(&record.Traits)
	}
}

// holds reports whether a slot's applied record is as new as an update.
func (t *table) holds(slot int32, update arrival) bool {
	b, i := t.at(slot)
	since := earlier(b.pending[i], b.staged[i])
	return since == 0 || since > update
}

// expire removes the agents whose time is up, and frees the slots of removals
// past the horizon. It leaves a slot with a waiting change for later, so even
// the briefest agent is in one tick.
func (t *table) expire(nowMS int64, now msg.Tick, by arrival) {
	if nowMS < t.nextExpiry && int64(now) <= t.nextForget {
		return
	}
	t.nextExpiry, t.nextForget = math.MaxInt64, math.MaxInt64
	for slot := int32(len(t.blocks))<<column.ChunkShift - 1; slot >= 0; slot-- {
		b, i := t.at(slot)
		record, settled := &b.next[i], b.pending[i] == 0 && b.staged[i] == 0
		switch {
		case record.Expires == 0:
		case record.State == snapshot.Tombstone && settled && record.Expires < int64(now):
			t.slots.Delete(record.ID)
			*record = snapshot.Record{}
			b.set(i, record)
			t.free = append(t.free, slot)
		case record.State == snapshot.Tombstone:
			t.nextForget = min(t.nextForget, record.Expires)
		case settled && record.Expires <= nowMS:
			t.remove(b, i, by, now)
		default:
			t.nextExpiry = min(t.nextExpiry, record.Expires)
		}
	}
}

// liveRecords yields the applied records of agents, each good until the next.
func (t *table) liveRecords() iter.Seq[*snapshot.Record] {
	return func(yield func(*snapshot.Record) bool) {
		var record snapshot.Record
		for _, b := range t.blocks {
			for i := range int32(column.ChunkLen) {
				if record = b.applied.Record(i); record.State.Live() && !yield(&record) {
					return
				}
			}
		}
	}
}

// publish returns the applied records as the table that follows prev.
func (t *table) publish(prev *snapshot.Agents, workers int) snapshot.Agents {
	if len(t.blocks) == column.Chunks(prev.Slots()) && !slices.ContainsFunc(t.blocks, func(b *block) bool { return b.moved }) {
		return *prev
	}
	agents := prev.Resized(len(t.blocks))
	agents.Count, agents.OffMesh = t.live, t.offMesh
	parallel.For(workers, len(t.blocks), func(_, c int) {
		if b := t.blocks[c]; b.moved {
			agents.Pack(c, &b.applied, b.traits)
			b.moved, b.traits = false, false
		}
	})
	agents.Seal(prev)
	return agents
}
