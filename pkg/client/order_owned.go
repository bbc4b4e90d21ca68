package client

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A keptOrder is the last order that the client gave one of its own agents.
type keptOrder struct {
	msg.Order
	seq uint64 // of the update that gave it; 0 if there is none
}

// recordOrders copies the rows of an update that are for owned agents, and returns what each row replaced.
func (o *ownedAgents) recordOrders(u *msg.Update) (replaced []keptOrder) {
	next := keptOrder{seq: u.Seq}
	for row := range u.Len() {
		slot, known := o.slots.Get(u.ID(row))
		if !known || batch.ReadOrder(u, row, &next.Order) != nil {
			continue
		}
		if int(slot) >= len(o.orders) {
			o.orders = append(o.orders, make([]keptOrder, len(o.entries)-len(o.orders))...)
		}
		if was := &o.orders[slot]; was.seq != 0 {
			if replaced == nil {
				replaced = make([]keptOrder, u.Len())
			}
			replaced[row] = *was
		}
		o.orders[slot] = next
	}
	return replaced
}

// undoRefusedOrders puts back what the refused rows of an update replaced, unless later ones have replaced those.
func (o *ownedAgents) undoRefusedOrders(u *msg.Update, refused []msg.RowGroup, replaced []keptOrder) {
	for _, group := range refused {
		if group.Code == msg.CodeUnavailable {
			continue // it is still wanted
		}
		for _, row := range slices.Backward(batch.Rows(group, u.Len())) {
			if slot, known := o.slots.Get(u.ID(row)); known && int(slot) < len(o.orders) && o.orders[slot].seq == u.Seq {
				if o.orders[slot] = (keptOrder{}); replaced != nil {
					o.orders[slot] = replaced[row]
				}
			}
		}
	}
}

// packOrders is pack for the agents' orders.
func (o *ownedAgents) packOrders(from, maxBytes int) (u msg.Update, next int) {
	var orders []msg.Order
	var slots []int
	for slot := from; slot < len(o.orders) && len(orders) < packRows; slot++ {
		if kept := &o.orders[slot]; kept.seq != 0 && kept.Kind != msg.OrderRelease {
			orders, slots = append(orders, kept.Order), append(slots, slot)
		}
	}
	u, n := batch.PackOrders(orders, maxBytes)
	if n == 0 {
		return u, len(o.orders)
	}
	return u, slots[n-1] + 1
}

// A moverTracker keeps the copy of the client's agents where frames say that they are, so that a restore
// puts movers back there. A frame must not undo an update that it is too early to hold.
type moverTracker struct {
	// Frames from sure.tick on hold every update up to sure.seq. The same goes for next, which none has reached yet.
	sure, next struct {
		seq  uint64
		tick msg.Tick
	}
}

// expectFrame notes that every update up to seq has ended by that tick.
func (t *moverTracker) expectFrame(seq uint64, tick msg.Tick) {
	if t.next == t.sure || tick < t.next.tick {
		t.next.seq, t.next.tick = seq, tick
	}
}

func (t *moverTracker) follow(o *ownedAgents, f *msg.Frame) {
	if f.Tick >= t.next.tick {
		t.sure = t.next
	}
	if f.Tick < t.sure.tick || o.len() == 0 {
		return
	}
	slot := int32(-1)
	for i := range f.Movers {
		m := &f.Movers[i]
		// Agents tend to have the same order here as in the world.
		if slot++; !o.has(slot, m.ID) {
			found, known := o.slots.Get(m.ID)
			if !known {
				continue
			}
			slot = found
		}
		// One on a link is put back where it took off.
		if e := &o.entries[slot]; e.seq <= t.sure.seq && m.State != msg.MoverOnLink {
			e.at, e.facing = m.At, m.Facing
		}
	}
}
