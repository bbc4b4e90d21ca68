package agents

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// deadlines say when the table must next be searched for records whose time is up.
type deadlines struct {
	agentMS       int64 // a world time
	tombstoneTick int64
}

func (d *deadlines) include(record *snapshot.Record) {
	switch {
	case record.State == snapshot.Tombstone:
		d.tombstoneTick = min(d.tombstoneTick, record.Expires)
	case record.Expires != 0:
		d.agentMS = min(d.agentMS, record.Expires)
	}
}

// NextExpiryMS returns a world time that is no later than any agent's is up, or math.MaxInt64.
func (t *Table) NextExpiryMS() int64 { return t.deadlines.agentMS }

// Expire removes the agents whose time is up, and frees the slots of tombstones past the horizon.
// It leaves a slot with a waiting change for later, so even the briefest agent is in one tick.
func (t *Table) Expire(nowMS int64, tick msg.Tick, by ordering.Arrival) {
	if nowMS < t.deadlines.agentMS && int64(tick) <= t.deadlines.tombstoneTick {
		return
	}
	t.deadlines = deadlines{math.MaxInt64, math.MaxInt64}
	for slot := t.len() - 1; slot >= 0; slot-- {
		c, i := t.at(slot)
		record, settled := &c.next[i], !c.pending.has(i) && (!c.staged.has(i) || c.staged.of(i) == unchanged)
		switch {
		case record.Expires == 0:
		case settled && record.State == snapshot.Tombstone && record.Expires < int64(tick):
			t.release(slot)
			if c.driven.has(i) {
				c.driven.set(i, false)
				t.driver.Freed(slot)
			}
		case settled && record.State != snapshot.Tombstone && record.Expires <= nowMS:
			t.remove(slot, tick, by)
		default:
			t.deadlines.include(record)
		}
	}
}

// RemoveOrphans removes the agents whose owner has gone, and returns their slots.
func (t *Table) RemoveOrphans(hasSession func(writer uint64) bool, tick msg.Tick, by ordering.Arrival) (removed []int32) {
	for slot := range t.len() {
		if c, i := t.at(slot); c.next[i].State == snapshot.Owned && !hasSession(c.next[i].Writer) {
			t.remove(slot, tick, by)
			removed = append(removed, slot)
		}
	}
	return removed
}

// remove makes a slot's next record a tombstone.
func (t *Table) remove(slot int32, tick msg.Tick, by ordering.Arrival) {
	c, i := t.at(slot)
	was := &c.next[i]
	live := *was
	*was = snapshot.Record{Seq: was.Seq, Traits: snapshot.Traits{
		ID: was.ID, Writer: was.Writer, Since: was.Since, State: snapshot.Tombstone, Expires: int64(tick) + ordering.Horizon + 1,
	}}
	if c.driven.has(i) {
		t.driver.Updating(slot, new(live), was, by, false)
	}
	t.markChanged(c, i, by)
}
