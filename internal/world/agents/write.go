package agents

import (
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Why a row is refused.
var (
	errFull     = msg.Errorf(msg.CodeLimit, "the world is full, counting recent removals; raise the coordinator's --max-agents")
	ErrNotOwner = msg.Errorf(msg.CodeNotOwner, "the agent belongs to another client; claim it to take it over")
)

// A Change is what the rows of one update have in common.
type Change struct {
	ordering.Author
	Claim    bool
	Arrival  ordering.Arrival
	NextTick msg.Tick // the first that could hold it

	// Early, unless it is nil, may be given the update's moves at once and not at the next tick.
	Early *reducer.Reducer

	repeats bool // a row has been found whose agent has had this update already
}

// write makes a record its agent's next, unless a newer one is there, and
// returns the agent's slot, for which guess may be any number.
func (t *Table) write(record *snapshot.Record, by *Change, guess int32) (int32, *msg.Error) {
	slot, known := t.find(record.ID, guess)
	if !known {
		if t.byID.Len() >= t.limit {
			return NoSlot, errFull
		}
		slot = t.add(record.ID)
	}
	c, i := t.at(slot)
	was := &c.next[i]
	driven := t.driver != nil && c.driven.has(i)
	if by.Seq > was.Seq && !driven && onlyMoves(&was.Traits, &record.Traits) {
		was.Pose, was.Seq = record.Pose, record.Seq
		t.markMoved(c, i, by.Arrival)
		return slot, nil
	}
	if was.State == snapshot.Owned && was.Writer != by.Writer && !by.Claim {
		return NoSlot, ErrNotOwner
	}
	// A copy of an update that was refused while another owned the agent may
	// come after that owner has let go, so letting go starts a generation too.
	// A claim needs no such guard, and must win a race with the old owner's removal.
	last := snapshot.Version{Writer: was.Writer, Seq: was.Seq, Since: was.Since}
	if was.State == snapshot.Tombstone && !by.Claim {
		last.Since = msg.Tick(was.Expires - ordering.Horizon)
	}
	verdict := by.Against(last)
	switch verdict {
	case ordering.Concurrent:
		return NoSlot, ordering.ErrConflict
	case ordering.Superseded:
		return slot, nil
	case ordering.Repeated:
		if by.repeats = true; !was.State.Live() {
			return slot, nil // it has left since, and a retry must not bring it back
		}
		if was.Expires != 0 && record.Expires != 0 {
			record.Expires = was.Expires
		}
	case ordering.Newer:
	}
	record.Since = was.Since
	if was.Writer != by.Writer || record.State == snapshot.Ownerless && was.State != snapshot.Ownerless {
		record.Since = by.NextTick
	}
	if driven && !t.driver.Updating(slot, was, record, by.Arrival, verdict == ordering.Repeated) {
		return slot, nil
	}
	*was = *record
	t.markChanged(c, i, by.Arrival)
	return slot, nil
}

// Insert adds a stored record as it is. The table must not have its id.
func (t *Table) Insert(record snapshot.Record, by ordering.Arrival) {
	c, i := t.at(t.add(record.ID))
	c.next[i] = record
	t.markChanged(c, i, by)
}

// onlyMoves reports whether an update gives a live agent the traits that it has,
// from the same writer, and so in the same generation.
func onlyMoves(was, next *snapshot.Traits) bool {
	return was.Writer == next.Writer && was.State == next.State && was.State.Live() && was.Expires == next.Expires &&
		was.Strength == next.Strength && was.Faction == next.Faction && was.Profile == next.Profile
}

// markMoved notes that an update has moved a next record, and left its traits alone.
func (t *Table) markMoved(c *chunk, i int32, by ordering.Arrival) {
	if !c.pending.has(i) {
		c.pending.add(i, by)
		t.pendingSince = ordering.Earlier(t.pendingSince, by)
	}
}

// markChanged notes that an update has changed a next record in any way.
func (t *Table) markChanged(c *chunk, i int32, by ordering.Arrival) {
	t.markMoved(c, i, by)
	c.sources[i] = reducer.Source{}
	t.deadlines.include(&c.next[i])
}
