package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/member"
)

// A coordinator's own beats come back through NATS, so a gap in them covers a
// lost connection, a dead link and a pause alike.
const (
	// After half the owner timeout, kept within these bounds, it counts as deaf.
	leastDeafAfter = member.Interval + 100*time.Millisecond
	mostDeafAfter  = 3 * member.Interval
	// After resignAfter a leader gives the lease up, in case another can hear.
	resignAfter = 5 * time.Second
	// A deaf standby leaves a free lease to the others for deferFor.
	deferFor = 4 * pollEvery
)

func (c *Core) deaf(now time.Time) bool {
	return now.Sub(c.heardItself) > min(max(c.World.OwnerTimeout/2, leastDeafAfter), mostDeafAfter)
}

func (c *Core) hearItself(now time.Time) {
	if c.term != nil {
		c.forgiveIfDeaf(now)
		c.term.couldHear = true
	}
	c.heardItself = now
}

// forgiveIfDeaf makes owners' silence count only while the leader can hear.
func (c *Core) forgiveIfDeaf(now time.Time) {
	if c.deaf(now) {
		c.term.world.ForgiveSilence(now)
	}
}

// resignIfCutOff keeps a leader that reaches Redis but not NATS from holding a
// world that nobody can update. If NATS is down for everyone, the next term
// begins deaf and goes on, so one outage costs at most one change of leader.
func (c *Core) resignIfCutOff(now time.Time) {
	if t := c.term; t != nil && t.couldHear && !t.committing && !c.Alone && now.Sub(c.heardItself) > resignAfter {
		c.stepDown("it cannot reach NATS", now)
	}
}
