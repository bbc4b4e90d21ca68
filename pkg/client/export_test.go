package client

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
)

// Bugs spoil a client so that it panics on one of its own goroutines, with its mutex held.
var Bugs = map[string]func(*Client){
	"in a heartbeat": func(c *Client) {
		c.locked(func() {
			c.ground = ownedGround{changes: map[batch.GroundKey][]groundChange{{}: nil}, firstExpiry: time.Now()}
		})
	},
	"in an update": func(c *Client) {
		c.locked(func() { c.sequence.waiters = []waiter{{}} })
	},
}
