package main

import (
	"context"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// heroID is the player's agent. Each instance has ids of its own, and the guards count from 1.
const heroID msg.AgentID = 100

// spawn puts the player at the entrance, and the guards at random places in their camp.
// It waits for a few ticks, which is why it comes before the loop.
func (d *dungeon) spawn(ctx context.Context) error {
	places, err := d.world.Random(ctx, []msg.RandomQuery{{At: &camp, Radius: 3, Count: guardCount, Seed: 1}})
	if err != nil {
		return err
	}
	if places[0].Error != nil {
		return places[0].Error
	}

	d.hero.at = entrance
	agents := []msg.Agent{{ID: heroID, At: entrance, Faction: "players", Profile: "hero"}}
	var watches []msg.Watch
	for i, home := range places[0].Points {
		g := &guard{id: msg.AgentID(i + 1), at: home, home: home, health: guardHealth}
		g.rounds = slices.Concat(rounds[i%len(rounds):], rounds[:i%len(rounds)]) // each begins at another corner
		d.guards = append(d.guards, g)
		agents = append(agents, msg.Agent{ID: g.id, At: home, Faction: "guards", Profile: "guard"})
		watches = append(watches, g.watches()...)
		d.enter(g, patrolling)
	}

	ack, err := d.world.Upsert(ctx, agents)
	if err := msg.FirstError(ack, err); err != nil {
		return err
	}
	d.fresh.MinTick = ack.Tick
	return msg.FirstError(d.world.Watch(ctx, watches))
}

// guard returns the one with an id, or nil.
func (d *dungeon) guard(id msg.AgentID) *guard {
	if id < 1 || int(id) > len(d.guards) {
		return nil
	}
	return d.guards[id-1]
}
