package demo

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// factions names the two sides.
var factions = [2]string{"red", "blue"}

// A role is a sort of NPC.
type role struct {
	profile string
	route   string
	duty    task    // what it does when nothing else is called for
	speed   float64 // metres a second
	might   float64 // its strength, against a soldier's
	armour  float64 // divides the harm it takes
}

var (
	soldier = &role{profile: "soldier", route: "direct", duty: advancing, speed: 4.5, might: 1, armour: 1}
	raider  = &role{profile: "soldier", route: "careful", duty: flanking, speed: 6.5, might: 1, armour: 1.5}
	tank    = &role{profile: "tank", route: "tracked", duty: advancing, speed: 3, might: 2, armour: 5}
	guard   = &role{profile: "guard", route: "direct", duty: patrolling, speed: 1.6, armour: 1}
)

// These bound the demo's cost: a guard's cone is computed afresh every tick, and a raider's path every second.
const maxGuards, maxRaiders = 24, 80

// roleOf returns the role of the nth NPC of a side.
func roleOf(n int) *role {
	switch {
	case n%50 == 4 && n/50 < maxGuards/2:
		return guard
	case n%40 == 2:
		return tank
	case n%10 == 1 && n/10 < maxRaiders/2:
		return raider
	}
	return soldier
}

// A task is what an NPC is doing.
type task uint8

const (
	advancing  task = iota // towards the enemy's ground, until it meets resistance
	holding                // the front
	flanking               // round the front, to the enemy's rear
	patrolling             // its own rear
	fleeing
	obeying // the user
	fallen
)

// An npc is one fighter. Positions are in mesh axes, and times are in seconds
// of the battle.
type npc struct {
	*role
	id     msg.AgentID
	side   int
	lane   float64 // its lateral offset as it advances
	pos    graph.Vec
	facing float64
	health float64 // 1 when whole
	task   task

	goal    graph.Vec
	order   msg.Order // its last
	ordered bool      // that is yet to be sent
	state   msg.MoverState
	thinkAt float64
	planAt  float64 // when it next asks the way, returns if it has fallen, or is its own again if it obeys
}
