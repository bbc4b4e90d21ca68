package demo

import (
	"context"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (b *Battle) agent(n *npc) msg.Agent {
	return msg.Agent{
		ID: n.id, At: b.level.Up().Out(n.pos), Facing: n.facing,
		Faction: factions[n.side], Profile: n.profile, Strength: b.strength[n.role],
	}
}

// A streamer can send an update without waiting for its tick, as a cluster's client can.
type streamer interface {
	StartUpsert(context.Context, []msg.Agent) func() (msg.Ack, error)
}

// update returns the living, and the new bodies and blasts. It is good until there are more of those.
func (b *Battle) update() []msg.Agent {
	agents := b.effects
	for _, n := range b.npcs {
		if n.task != fallen {
			agents = append(agents, b.agent(n))
		}
	}
	b.effects = agents[:0]
	return agents
}

// Deploy tells the world where everyone is, and waits until it knows.
func (b *Battle) Deploy(ctx context.Context) error {
	return b.acknowledged(b.api.Upsert(ctx, b.update()))
}

// publish is Deploy that, on a cluster, runs a few frames ahead of the answers.
func (b *Battle) publish(ctx context.Context) error {
	s, ok := b.api.(streamer)
	if !ok {
		return b.Deploy(ctx)
	}
	if b.unacked = append(b.unacked, s.StartUpsert(ctx, b.update())); len(b.unacked) <= maxUnacked {
		return nil
	}
	oldest := b.unacked[0]
	b.unacked = b.unacked[1:]
	return b.acknowledged(oldest())
}

func (b *Battle) acknowledged(ack msg.Ack, err error) error {
	b.tally.UpdateErrors += ack.Refused
	return batch.FirstError(ack, err)
}
