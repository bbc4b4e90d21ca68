package demo

import (
	"cmp"
	"context"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxUnacked is how many changes the battle runs ahead of their answers: those of about three frames.
// Past that it waits, as it must when the cluster holds changes.
const maxUnacked = 6

// A change is one that has been started. Calling it waits for its answer.
type change = func() (msg.Ack, error)

func (b *Battle) agent(n *npc) msg.Agent {
	return msg.Agent{
		ID: n.id, At: b.level.Up().Out(n.pos), Facing: n.facing,
		Faction: factions[n.side], Profile: n.profile, Strength: b.strength[n.role],
	}
}

// publish sends the frame's updates and orders, and waits until no more than ahead changes are unanswered.
func (b *Battle) publish(ctx context.Context, ahead int) (err error) {
	b.unacked, b.updates = append(b.unacked, b.api.StartUpsert(ctx, b.updates)), b.updates[:0]
	b.unacked = append(b.unacked, b.sendOrders(ctx))
	for ; len(b.unacked) > ahead; b.unacked = b.unacked[1:] {
		ack, failure := b.unacked[0]()
		b.tally.UpdateErrors += ack.Refused
		err = cmp.Or(err, failure, ack.Err())
	}
	return err
}

// sendOrders sends the frame's orders, but for those to NPCs that the user has just taken command of.
func (b *Battle) sendOrders(ctx context.Context) change {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, n := range b.commanded {
		if n.task != fallen {
			n.task, n.planAt, n.ordered = obeying, b.now+obeySeconds, false
		}
	}
	var orders []msg.Order
	for _, n := range b.ordered {
		if n.ordered {
			orders, n.ordered = append(orders, n.order), false
		}
	}
	b.ordered, b.commanded = b.ordered[:0], nil
	return b.api.StartOrder(ctx, orders)
}

// Order gives agents a user's orders. The battle leaves an NPC to its order until it has stood for
// obeySeconds, or falls. Unlike the other methods, any goroutine may call it.
func (b *Battle) Order(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
	orders = slices.Clone(orders)
	b.mu.Lock()
	for i := range orders {
		if o, n := &orders[i], b.npc(orders[i].ID); n != nil {
			o.Speed, o.Radius = cmp.Or(o.Speed, n.speed*b.level.Metre()), cmp.Or(o.Radius, b.radius)
			b.commanded = append(b.commanded, n)
		}
	}
	wait := b.api.StartOrder(ctx, orders)
	b.mu.Unlock()
	return wait()
}
