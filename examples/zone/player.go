package main

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A player is a connected client. In a real server, next would drain its socket.
type player interface {
	name() string
	// next returns what the player asks for in this step.
	next(*dungeon) command
}

// A command is a player's input. The zero command does nothing.
type command struct {
	walkTo  *msg.Point
	useDoor bool
	strike  bool
	leave   bool
}

// A hero is the player's character. The game is click-to-move, so it is a mover like the guards.
// One whose clients move themselves would send their positions at each step, with StartUpsert.
type hero struct {
	at     msg.Point
	motion msg.MoverState
	left   bool
}

func (d *dungeon) obeyPlayer(ctx context.Context) error {
	switch c := d.player.next(d); {
	case c.walkTo != nil:
		d.logf("walks from %.0f to %.0f", d.hero.at, *c.walkTo)
		d.orders = append(d.orders, msg.Order{ID: heroID, To: *c.walkTo})
	case c.useDoor:
		return d.useDoor(ctx)
	case c.strike:
		return d.strike(ctx)
	case c.leave:
		d.logf("leaves, from %.0f", d.hero.at)
		d.hero.left = true
	}
	return nil
}

// useDoor opens or shuts the door, if the player is at it. Paths, sight and threat all follow the gate.
func (d *dungeon) useDoor(ctx context.Context) error {
	near, err := d.nearby(ctx, msg.NearbyQuery{At: &doorway, Who: "players", Radius: playerReach})
	if err != nil || len(near) == 0 {
		return err
	}
	if d.doorOpen = !d.doorOpen; d.doorOpen {
		d.logf("opens the door")
	} else {
		d.logf("shuts the door")
	}
	d.unacked = append(d.unacked, d.world.StartSetGates(ctx, []msg.GateChange{{Name: "door", Shut: !d.doorOpen}}))
	return nil
}

// strike hits the weakest guard that fights within the player's reach and sight.
func (d *dungeon) strike(ctx context.Context) error {
	near, err := d.nearby(ctx, msg.NearbyQuery{Asker: msg.Asker{Agent: new(heroID)}, Who: "enemies", Radius: playerReach, Visible: true})
	if err != nil {
		return err
	}
	var weakest *guard
	for _, n := range near {
		if g := d.guard(n.ID); g.state == fighting && (weakest == nil || g.health < weakest.health) {
			weakest = g
		}
	}
	if weakest != nil {
		weakest.health -= playerDamage
		d.logf("strikes guard %d, with %d in reach", weakest.id, len(near))
	}
	return nil
}

func (d *dungeon) nearby(ctx context.Context, q msg.NearbyQuery) ([]msg.Neighbour, error) {
	q.Fresh = d.fresh
	answers, err := d.world.Nearby(ctx, []msg.NearbyQuery{q})
	if err != nil {
		return nil, err
	}
	if answers[0].Error != nil {
		return nil, answers[0].Error
	}
	return answers[0].Agents, nil
}
