package demo

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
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

// maxGuards bounds the demo's cost, since a guard's cone is computed afresh every tick.
const maxGuards = 24

// roleOf returns the role of the nth NPC of a side.
func roleOf(n int) *role {
	switch {
	case n%50 == 4 && n/50 < maxGuards/2:
		return guard
	case n%40 == 2:
		return tank
	case n%10 == 1:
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
	fallen
)

// An npc is one fighter. Positions are in mesh axes, and times are in seconds
// of the battle.
type npc struct {
	*role
	id     msg.AgentID
	side   int
	lane   float64 // how far offside it advances
	pos    graph.Vec
	facing float64
	health float64 // 1 when whole
	task   task

	goal    graph.Vec
	way     []waypoint // what is left of its path
	thinkAt float64
	planAt  float64 // when it next asks the way, or returns if it has fallen
}

// A waypoint is a point of a path, and the kind of link, if any, that leads to it.
type waypoint struct {
	pos  graph.Vec
	link string
}

// follow sets the NPC on a path.
func (n *npc) follow(path *msg.PathAnswer, up graph.Axis) {
	n.way = n.way[:0]
	for _, p := range path.Points {
		n.way = append(n.way, waypoint{pos: up.In(p)})
	}
	for _, link := range path.Links {
		n.way[link.Segment+1].link = link.Kind
	}
}

// onLink reports whether the NPC is jumping or climbing, and so can't change its mind.
func (n *npc) onLink() bool { return len(n.way) > 0 && n.way[0].link != "" }

// walk moves the NPC that far along its way, and counts the links that it completes.
func (n *npc) walk(distance float64, links map[string]int) {
	for len(n.way) > 0 {
		next := n.way[0]
		if next.pos.DistXZ(n.pos) > 0 {
			n.facing = wander.Facing(next.pos.Sub(n.pos))
		}
		gap := next.pos.Dist(n.pos)
		if gap > distance {
			n.pos = n.pos.Lerp(next.pos, distance/gap)
			return
		}
		n.pos, n.way, distance = next.pos, n.way[1:], distance-gap
		if next.link != "" {
			links[next.link]++
		}
	}
}

// halt drops the NPC's way, but for the link that it is on.
func (n *npc) halt() {
	if n.onLink() {
		n.way = n.way[:1]
	} else {
		n.way = nil
	}
}

// headsThrough reports whether what is left of the NPC's way enters a box.
func (n *npc) headsThrough(box graph.Box) bool {
	from := n.pos
	return slices.ContainsFunc(n.way, func(to waypoint) bool {
		crosses := box.Meets(from, to.pos)
		from = to.pos
		return crosses
	})
}
