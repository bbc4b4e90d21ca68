package demo

import (
	"cmp"
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (b *Battle) agent(n *npc) msg.Agent {
	return msg.Agent{
		ID: n.id, At: b.level.Up().Out(n.pos), Facing: n.facing,
		Faction: factions[n.side], Profile: n.profile, Strength: b.strength[n.role],
	}
}

// A streamer can send changes without waiting for their tick, as a cluster's client can.
type streamer interface {
	StartUpsert(context.Context, []msg.Agent) func() (msg.Ack, error)
	StartOrder(context.Context, []msg.Order) func() (msg.Ack, error)
}

// takeChanges returns the frame's updates and orders. The updates are good until there are more.
func (b *Battle) takeChanges() (agents []msg.Agent, orders []msg.Order) {
	for _, n := range b.ordered {
		orders, n.ordered = append(orders, n.order), false
	}
	agents, b.updates, b.ordered = b.updates, b.updates[:0], b.ordered[:0]
	return agents, orders
}

// Deploy tells the world of the newcomers and the orders, and waits until it knows.
func (b *Battle) Deploy(ctx context.Context) error {
	agents, orders := b.takeChanges()
	return cmp.Or(b.acknowledged(b.api.Upsert(ctx, agents)), b.acknowledged(b.api.Order(ctx, orders)))
}

// publish is Deploy that, on a cluster, runs a few frames ahead of the answers.
func (b *Battle) publish(ctx context.Context) error {
	s, ok := b.api.(streamer)
	if !ok {
		return b.Deploy(ctx)
	}
	agents, orders := b.takeChanges()
	if b.unacked = append(b.unacked, [...]func() (msg.Ack, error){s.StartUpsert(ctx, agents), s.StartOrder(ctx, orders)}); len(b.unacked) <= maxUnacked {
		return nil
	}
	oldest := b.unacked[0]
	b.unacked = b.unacked[1:]
	return cmp.Or(b.acknowledged(oldest[0]()), b.acknowledged(oldest[1]()))
}

func (b *Battle) acknowledged(ack msg.Ack, err error) error {
	b.tally.UpdateErrors += ack.Refused
	return msg.FirstError(ack, err)
}
