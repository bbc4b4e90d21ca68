package main

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A state is what a guard is doing.
//
//	patrolling --sees an enemy, or is called--> fighting --is badly hurt--> fleeing
//	    ^                                          |                           |
//	    |                      strays, or cannot reach it                has hidden
//	    |                                          v                           |
//	    +------------------is home------------- returning <--------------------+
type state int

const (
	patrolling state = iota
	fighting
	fleeing
	returning // it heeds nobody and takes no harm, so it cannot be held at the end of its leash
)

type guard struct {
	id     msg.AgentID
	home   msg.Point
	rounds []msg.Point
	health int

	state  state
	since  time.Duration // when it entered the state
	target msg.AgentID   // whom it fights

	// What Kehai last said.
	at      msg.Point
	motion  msg.MoverState
	sees    msg.AgentID // 0 for nobody
	strayed bool        // it is past its leash
	cutOff  bool        // it has no way to its target
}

// think moves each guard on to its next state.
func (d *dungeon) think(ctx context.Context) error {
	var alarmed []*guard
	for _, g := range d.guards {
		switch {
		case g.state == patrolling && g.sees != 0:
			d.logf("guard %d sees the player, and attacks", g.id)
			d.attack(g, g.sees)
			alarmed = append(alarmed, g)
		case g.state == fighting && g.health < fleeBelow:
			d.logf("guard %d is hurt, and flees", g.id)
			d.enter(g, fleeing)
		case g.state == fighting && g.strayed:
			d.logf("guard %d is at the end of its leash at %.0f, and turns back", g.id, g.at)
			d.enter(g, returning)
		case g.state == fighting && g.cutOff:
			d.logf("guard %d cannot reach the player, and turns back", g.id)
			d.enter(g, returning)
		case g.state == fleeing && d.now-g.since >= fleeFor:
			d.logf("guard %d has hidden at %.0f, and goes home", g.id, g.at)
			d.enter(g, returning)
		case g.state == returning && g.motion == msg.MoverArrived:
			d.logf("guard %d is home, and patrols", g.id)
			g.health = guardHealth
			d.enter(g, patrolling)
		}
	}
	return d.shout(ctx, alarmed)
}

// enter gives the one order that a state needs. Guards that fight or flee get theirs at each step, from position.
func (d *dungeon) enter(g *guard, s state) {
	g.state, g.since = s, d.now
	switch s {
	case patrolling:
		d.orders = append(d.orders, msg.Order{ID: g.id, Kind: msg.OrderPatrol, Points: g.rounds, Speed: patrolSpeed})
	case returning:
		d.orders = append(d.orders, msg.Order{ID: g.id, To: g.home, Within: 1})
	}
}

func (d *dungeon) attack(g *guard, target msg.AgentID) {
	g.target, g.cutOff = target, false
	d.enter(g, fighting)
}

// shout brings in the friends within earshot of each guard. Sound goes round walls, so that is a walking distance.
func (d *dungeon) shout(ctx context.Context, guards []*guard) error {
	queries := make([]msg.NearbyQuery, len(guards))
	for i, g := range guards {
		queries[i] = msg.NearbyQuery{Fresh: d.fresh, Asker: msg.Asker{Agent: &g.id}, Who: "allies", Radius: shoutRadius, Walk: true}
	}
	answers, err := d.world.Nearby(ctx, queries) // an empty batch sends nothing
	if err != nil {
		return err
	}
	for i, answer := range answers {
		if answer.Error != nil {
			return answer.Error
		}
		for _, near := range answer.Agents {
			if friend := d.guard(near.ID); friend.state == patrolling {
				d.logf("guard %d hears guard %d, and attacks", friend.id, guards[i].id)
				d.attack(friend, guards[i].target)
			}
		}
	}
	return nil
}
