package agents

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Driver moves some of a table's agents itself, and is told at once what else happens to them.
type Driver interface {
	// Updating comes before an accepted record replaces another, and may change its pose. If it
	// returns false, the record is dropped. repeated says that the two are of the same update.
	Updating(slot int32, was, is *snapshot.Record, by ordering.Arrival, repeated bool) bool
	// Freed says that a slot's tombstone is forgotten. The slot is no longer driven.
	Freed(slot int32)
}

// Drive has a driver, which is the same for the whole table, told of a slot from now on.
// With walks, Undriven leaves the slot out.
func (t *Table) Drive(slot int32, d Driver, walks bool) {
	c, i := t.at(slot)
	t.driver = d
	c.driven.set(i, true)
	c.walks.set(i, walks)
}

// Find returns the slot of an id, live or not, for which guess may be any number.
func (t *Table) Find(id msg.AgentID, guess int32) (int32, bool) { return t.find(id, guess) }

// Newest returns a slot's newest record, applied or not. The caller must not change it.
func (t *Table) Newest(slot int32) *snapshot.Record {
	c, i := t.at(slot)
	return &c.next[i]
}

// Slots returns the number of slots, free ones included.
func (t *Table) Slots() int32 { return t.len() }

// Undriven yields the newest records of the live agents that no driver walks, with their slots.
func (t *Table) Undriven() iter.Seq2[int32, *snapshot.Record] {
	return func(yield func(int32, *snapshot.Record) bool) {
		for n, c := range t.chunks {
			for k, word := range &c.walks {
				for rest := ^word; rest != 0; rest &= rest - 1 {
					i := k*64 + bits.TrailingZeros64(rest)
					if i >= len(c.next) {
						return
					}
					if c.next[i].State.Live() && !yield(int32(n<<column.ChunkShift|i), &c.next[i]) {
						return
					}
				}
			}
		}
	}
}

// Walk moves a live agent for its driver, to a place that is likely to be in a cell. It may be called
// for different chunks at the same time, and Walked must follow.
func (t *Table) Walk(slot int32, pos [3]int64, facing uint16, cell graph.CellID, by ordering.Arrival) {
	c, i := t.at(slot)
	c.next[i].Pos, c.next[i].Facing, c.cells[i] = pos, facing, cell
	c.pending.add(i, by)
}

// Walked ends the calls to Walk.
func (t *Table) Walked(by ordering.Arrival) {
	if slices.ContainsFunc(t.chunks, func(c *chunk) bool { return c.pending.marks != marks{} }) {
		t.pendingSince = ordering.Earlier(t.pendingSince, by)
	}
}

// Waits reports whether a slot has a change that is not applied.
func (t *Table) Waits(slot int32) bool {
	c, i := t.at(slot)
	return c.pending.has(i) || c.staged.has(i)
}

// Lead sets m's Lead and Turn to what a live agent's newest pose has that its applied one lacks.
// It reports false if the agent has yet to be applied at all.
func (t *Table) Lead(slot int32, m *snapshot.Motion) bool {
	c, i := t.at(slot)
	next, was := &c.next[i], &c.applied
	m.Lead = [3]int64{next.Pos[0] - was.X[i], next.Pos[1] - was.Y[i], next.Pos[2] - was.Z[i]}
	m.Turn = int64(next.Facing) - int64(was.Facing[i])
	return was.Traits[i].State.Live()
}
