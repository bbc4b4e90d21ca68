package world

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Bounds on the updates that wait to be acknowledged. Past one, an update is
// refused as overloaded.
const (
	maxWaitingUpdates = 1 << 16
	maxWaitingRows    = 1 << 24
	maxIdleUpdates    = 256
)

var (
	warnInside  = msg.Errorf(msg.CodeInside, "the agent stands in an obstacle or a shut gate, so it counts as at the nearest open ground, if any is in reach; move it out")
	warnOffMesh = msg.Errorf(msg.CodeOffMesh, "the agent is off the mesh, so only its radial influence counts; check its position, axes and units")
)

// A Reply is the answer to an update, and the address that Submit was given for it.
type Reply struct {
	To string
	msg.UpdateReply
}

// An unacked is an update that has been taken in and not yet acknowledged.
type unacked struct {
	to       string
	op       msg.Op
	tell     bool // its sender wants to know if it is held, and has not been told
	arrival  ordering.Arrival
	slots    []int32 // by row
	held     int     // how many leading rows are known to be applied
	refused  []msg.RowGroup
	warnings []msg.RowGroup
	ground   bool       // it waits for changes to gates, obstacles or patches
	entries  []entryRow // the accepted rows about those
}

// An entryRow is a row of an update, and the entry that it is about.
type entryRow struct {
	row    int
	key    snapshot.Key
	remove bool
}

func (b *unacked) rows() int { return len(b.slots) + len(b.entries) }

func (w *World) newUnacked(to string, op msg.Op) *unacked {
	var b *unacked
	if n := len(w.idle); n > 0 {
		b, w.idle = w.idle[n-1], w.idle[:n-1]
	} else {
		b = new(unacked)
	}
	w.arrival++
	*b = unacked{to: to, op: op, arrival: w.arrival, slots: b.slots[:0]}
	return b
}

// refuse records that a row was refused, and why.
func (b *unacked) refuse(row int, why *msg.Error) { b.refused = batch.AddRow(b.refused, row, why) }

// refuseEntries refuses those of an update's accepted rows whose entries have been taken back.
func (w *World) refuseEntries(b *unacked, why *msg.Error, takenBack func(snapshot.Key) bool) {
	b.entries = slices.DeleteFunc(b.entries, func(r entryRow) bool {
		if !takenBack(r.key) {
			return false
		}
		b.refuse(r.row, why)
		w.rowsHeld--
		return true
	})
}

// acknowledge returns the replies to the updates that the last tick holds in full.
func (w *World) acknowledge(unapplied ordering.Arrival) []Reply {
	var replies []Reply
	occupants := sync.OnceValue(w.occupants)
	anyMisplaced := sync.OnceValue(func() bool { return w.table.AnyOffMesh() || w.table.AnyInside() }) // it reads every chunk
	w.waiting = slices.DeleteFunc(w.waiting, func(b *unacked) bool {
		if !w.holds(b, unapplied) {
			return false
		}
		reply := Reply{To: b.to, UpdateReply: w.reply()}
		if reply.Refused = b.refused; batch.ChangesGround(b.op) {
			reply.Warnings, reply.Inside = w.entryWarnings(b, occupants)
		} else if b.op == msg.OpOrders {
			reply.Warnings = b.warnings
		} else if b.op != msg.OpBye && anyMisplaced() {
			reply.Warnings = w.agentWarnings(b)
		}
		replies = append(replies, reply)
		w.rowsHeld -= b.rows()
		if len(w.idle) < maxIdleUpdates {
			w.idle = append(w.idle, b)
		}
		return true
	})
	return replies
}

// NewlyHeld returns the addresses of the updates that the last tick should have held and does not, of those
// whose senders asked to be told. It returns each once.
func (w *World) NewlyHeld() (addresses []string) {
	if len(w.backlog) == 0 {
		return nil
	}
	began := w.backlog[len(w.backlog)-1].arrival
	for _, b := range w.waiting {
		if b.tell && b.arrival <= began {
			addresses, b.tell = append(addresses, b.to), false
		}
	}
	return addresses
}

// Unanswered returns an empty reply for each update that has none yet.
func (w *World) Unanswered() (replies []Reply) {
	for _, b := range w.waiting {
		replies = append(replies, Reply{To: b.to})
	}
	return replies
}

func (w *World) holds(b *unacked, unapplied ordering.Arrival) bool {
	since := w.oldestGate()
	if b.op == msg.OpPatches || b.op == msg.OpBye {
		since = ordering.Earlier(since, w.gates.baking.oldest())
	}
	if b.ground && since != 0 && since <= b.arrival {
		return false
	}
	if unapplied == 0 || unapplied > b.arrival {
		return true
	}
	b.held += w.table.Held(b.slots[b.held:], b.arrival)
	return b.held == len(b.slots)
}

// agentWarnings lists an update's agents that stand in a solid or are off the mesh.
func (w *World) agentWarnings(b *unacked) (groups []msg.RowGroup) {
	for row, slot := range b.slots {
		switch {
		case slot == agents.NoSlot:
		case w.table.Inside(slot):
			groups = batch.AddRow(groups, row, warnInside)
		case w.table.OffMesh(slot):
			groups = batch.AddRow(groups, row, warnOffMesh)
		}
	}
	return groups
}

func (w *World) reply() msg.UpdateReply {
	return msg.UpdateReply{V: msg.Version, Tick: w.head.Tick, Lineage: w.head.Lineage}
}
