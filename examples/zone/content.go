package main

import (
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What a designer would set. Lengths are in metres.
const (
	guardCount   = 5
	guardHealth  = 100
	fleeBelow    = 50
	fleeFor      = 4 * time.Second
	patrolSpeed  = 2
	sightRadius  = 9
	shoutRadius  = 20 // on foot
	leashLength  = 22 // on foot, from where the guard spawned
	playerReach  = 3
	playerDamage = 30
)

// The markers that a level editor would export.
var (
	entrance = msg.Point{28, 0, 15}
	doorway  = msg.Point{36, 0, 15}
	camp     = msg.Point{50, 0, 15}
	rounds   = []msg.Point{{42, 0, 11}, {52, 0, 11}, {52, 0, 19}, {42, 0, 19}}
)
