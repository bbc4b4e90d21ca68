package main

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A script stands in for a person at a client.
type script struct {
	who   string
	cues  []cue
	since time.Duration // when the last command was given
}

// A cue is a command, and what the player waits for before giving it.
type cue struct {
	when condition
	do   command
}

type condition func(d *dungeon, waited time.Duration) bool

var (
	atTheDoor = &msg.Point{34, 0, 15}
	inTheHall = &msg.Point{44, 0, 15}
	farAway   = &msg.Point{8, 0, 15}
)

// raider goes in, is surrounded, wounds a guard and runs for it.
func raider() *script {
	return &script{who: "ann", cues: []cue{
		{after(0), command{walkTo: atTheDoor}},
		{heroIs(msg.MoverArrived), command{useDoor: true}},
		{after(0), command{walkTo: inTheHall}},
		{lasting(500*time.Millisecond, surrounded), command{strike: true}},
		{after(stepPeriod), command{strike: true}},
		{anyGuardIs(returning), command{walkTo: farAway}},
		{allPatrol, command{leave: true}},
	}}
}

// loiterer walks into the door, which is shut in this instance, and so is never seen.
func loiterer() *script {
	return &script{who: "bob", cues: []cue{
		{after(0), command{walkTo: inTheHall}},
		{heroIs(msg.MoverBlocked), command{}},
		{after(8 * time.Second), command{leave: true}},
	}}
}

func (s *script) name() string { return s.who }

func (s *script) next(d *dungeon) command {
	first := s.cues[0]
	if !first.when(d, d.now-s.since) {
		return command{}
	}
	s.cues, s.since = s.cues[1:], d.now
	return first.do
}

func after(wait time.Duration) condition {
	return func(_ *dungeon, waited time.Duration) bool { return waited >= wait }
}

// lasting holds once another condition has done so without a break for a while.
func lasting(span time.Duration, holds condition) condition {
	var lastFailed time.Duration
	return func(d *dungeon, waited time.Duration) bool {
		if !holds(d, waited) {
			lastFailed = waited
		}
		return waited-lastFailed > span
	}
}

func heroIs(motion msg.MoverState) condition {
	return func(d *dungeon, _ time.Duration) bool { return d.hero.motion == motion }
}

func anyGuardIs(s state) condition {
	return func(d *dungeon, _ time.Duration) bool {
		return slices.ContainsFunc(d.guards, func(g *guard) bool { return g.state == s })
	}
}

func allPatrol(d *dungeon, _ time.Duration) bool {
	return !slices.ContainsFunc(d.guards, func(g *guard) bool { return g.state != patrolling })
}

func surrounded(d *dungeon, _ time.Duration) bool {
	return d.hero.motion == msg.MoverArrived &&
		!slices.ContainsFunc(d.guards, func(g *guard) bool { return g.state != fighting || g.motion != msg.MoverArrived })
}
