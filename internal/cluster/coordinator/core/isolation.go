package core

import (
	"cmp"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
)

// A coordinator's own heartbeats come back through NATS, so a gap in them covers a
// lost connection, a dead link and a pause alike.
const (
	// After a gap of half the owner timeout, kept within these bounds, it may
	// not have heard the owners either.
	leastGapToExcuse = membership.Interval + 100*time.Millisecond
	mostGapToExcuse  = 3 * membership.Interval
	// After a gap of a lease, but no less than this, it is cut off.
	leastGapToIsolate = 4 * membership.Interval
)

func deaf(gap, ownerTimeout time.Duration) bool {
	return gap > min(max(ownerTimeout/2, leastGapToExcuse), mostGapToExcuse)
}

func cutOff(gap, lease time.Duration) bool { return gap > max(lease, leastGapToIsolate) }

func (c *Core) hearItself(heartbeat *membership.Heartbeat, now time.Time) {
	if c.leader != nil {
		c.excuseSilence(now)
	}
	c.heardItself, c.own = now, heartbeat
}

// excuseSilence makes owners' silence count only while the leader can hear.
func (c *Core) excuseSilence(now time.Time) {
	if deaf(now.Sub(c.heardItself), c.World.OwnerTimeout) {
		c.leader.world.RenewSessions(now)
	}
}

// isolated reports whether it must leave the lead to others. One that reaches
// Redis but not NATS would hold a world that nobody can update, and could not
// hear of a coordinator that knows more.
func (c *Core) isolated(now time.Time) bool {
	return !c.Alone && cutOff(now.Sub(c.heardItself), c.Lease)
}

// hearRival deals with another leader that goes on for longer than a deposed one could, and so
// has another Redis. If the two lead different worlds, the one that started later is refused.
func (c *Core) hearRival(heartbeat *membership.Heartbeat, now time.Time) {
	l := c.leader
	if now.Sub(l.rivalLast) > membership.Silence {
		l.rivalSince = now
	}
	if l.rivalLast = now; now.Sub(l.rivalSince) <= c.Lease+membership.Interval {
		return
	}
	newer := cmp.Or(cmp.Compare(c.standby.started.UnixMilli(), heartbeat.StartedMS), cmp.Compare(c.ID, heartbeat.Member.ID)) > 0
	if err := membership.OtherRedis(c.Config.Name, heartbeat); newer && heartbeat.Lineage != c.known.Lineage {
		c.emit(Quit{err})
	} else {
		c.emit(Warn{What: "another coordinator leads this world too", Err: err})
	}
}
