package demo

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// march orders an NPC to its goal. Kehai walks it there, round others and round gates that shut.
func (b *Battle) march(n *npc) {
	metre := b.level.Metre()
	order := msg.Order{To: b.level.Up().Out(n.goal), Route: n.route, Speed: n.speed * metre, Radius: b.radius}
	switch n.task {
	case holding: // it stops a little short, so that a line doesn't stand on the grid of nodes
		order.Within = looseMetres * metre * b.rng.Float64()
	case fleeing:
		order.Speed *= fleeingHaste
	}
	b.order(n, order)
}

// halt stops an NPC. A guard is then the battle's to turn, and any other makes way for its friends.
func (b *Battle) halt(n *npc) {
	if n.task == patrolling || n.task == fallen {
		b.order(n, msg.Order{Kind: msg.OrderRelease})
	} else {
		b.order(n, msg.Order{Kind: msg.OrderStop, Route: n.route, Radius: b.radius})
	}
}

// order gives an NPC an order at the end of the frame, unless another replaces it.
func (b *Battle) order(n *npc, order msg.Order) {
	if !n.ordered {
		n.ordered, b.ordered = true, append(b.ordered, n)
	}
	order.ID, order.Tag = n.id, n.order.Tag+1
	n.order = order
}

// look learns where the NPCs have got to, and what has happened on their way.
func (b *Battle) look(ctx context.Context) error {
	if err := b.api.PollFrame(ctx, msg.FrameQuery{}, &b.frame); err != nil {
		return err
	}
	for i := range b.frame.Movers {
		m := &b.frame.Movers[i]
		if n := b.npc(m.ID); n != nil && n.task != fallen {
			n.pos, n.facing, n.state = b.level.Up().In(m.At), float64(m.Facing), m.State
		}
	}
	for i := range b.frame.Events {
		e := &b.frame.Events[i]
		switch n := b.npc(e.Agent); {
		case n == nil: // the user has ordered an agent of their own
		case e.Kind == msg.MoveLinkBegun:
			b.tally.Links[e.Cause.String()]++
		case e.Kind == msg.MoveBlocked && e.Cause != msg.CauseCrowd && e.Tag == n.order.Tag && n.task != fallen && n.task != obeying:
			b.tally.Detours++
			b.assign(n, n.task) // it takes another goal; in a queue it waits
		}
	}
	return nil
}
