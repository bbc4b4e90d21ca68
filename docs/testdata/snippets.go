// Package snippets has what the manual's fragments of Go take for granted.
package snippets

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	ctx   context.Context
	world *client.Client

	guard, npc, player                                     msg.AgentID
	gate, goal, high, low, position, start, targetPosition msg.Point
	rounds                                                 []msg.Point
	ghouls                                                 []msg.Agent
	password                                               string
	gameTime                                               time.Time
	frameTime                                              time.Duration
	frame                                                  msg.Frame

	// The game's own functions.
	addJump, decide, forget, notice, place, removeJump func(...any)
)
