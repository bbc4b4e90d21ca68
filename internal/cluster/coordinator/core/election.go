package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// pollEvery is how often a standby reads Redis when no tick is announced.
	pollEvery = 100 * time.Millisecond
	// listenFor is how long a new coordinator listens for others that know more.
	listenFor = membership.Interval + 100*time.Millisecond
	// renewals is how many times a lease is renewed in its period.
	renewals = 4
)

// A lease is the coordinator's own view of the lease in Redis. It counts from
// when it asked, so it runs out here no later than there.
type lease struct {
	mine    bool
	until   time.Time
	renewAt time.Time
	asking  bool // a TakeLease is out
	askedAt time.Time
	void    bool // it has stepped down since it asked
}

// A standby follows Redis, ready to take over.
type standby struct {
	started time.Time
	pollAt  time.Time
	news    bool // a later tick has been announced

	reading bool               // a CatchUp is out
	base    *snapshot.Snapshot // that it began from
	// underLease says that the lease was already held when it was sent. Only
	// such a read is sure to have the last leader's last tick.
	underLease bool
	// behindSince is when Redis was first seen to have lost ticks, or zero.
	behindSince time.Time
}

func (c *Core) announced(id snapshot.TickID, now time.Time) {
	c.noteTickID(id)
	if c.leader == nil && (c.known == nil || id.After(c.known.TickID)) {
		c.standby.pollAt, c.standby.news = now, true
	}
}

func (c *Core) poll(now time.Time) {
	s := &c.standby
	if s.reading || c.stopping || now.Before(s.pollAt) {
		return
	}
	c.emit(CatchUp{Base: c.known, News: s.news, Known: c.Config})
	s.base = c.known
	s.reading, s.underLease, s.news, s.pollAt = true, c.lease.mine, false, now.Add(pollEvery)
}

func (c *Core) caughtUp(ev CaughtUp, now time.Time) {
	s := &c.standby
	s.reading = false
	if ev.Err != nil {
		c.emit(Warn{What: "the world could not be read from Redis", Err: ev.Err})
		s.behindSince = time.Time{}
		c.stepDown("it could not read the world", now)
		return
	}
	before := c.known
	if before != s.base { // a commit has ended since the read began
		s.pollAt = now
		return
	}
	if c.known = ev.View.Snapshot; c.known != nil {
		c.noteTickID(c.known.TickID)
	}
	c.compareCopies(before)
	c.compareFiles(now)
	if !ev.View.Behind {
		s.behindSince = time.Time{}
	} else if s.behindSince.IsZero() {
		s.behindSince = now
	}
	free := ev.View.Lease == "" || ev.View.Lease == c.ID
	switch {
	case c.stopping:
	case !free || c.committing != nil || !c.mayLead(now) || c.awaitsRestore(now):
		if s.underLease {
			c.stepDown("another coordinator may know more", now)
		}
	case !c.lease.mine:
		c.ask(now)
	case s.underLease:
		c.takeOver(now)
	}
}

// mayLead reports whether nobody is likely to hold a later tick than this
// coordinator. If Redis has lost ticks, whoever has them is given a lease period
// to put them back or say so.
func (c *Core) mayLead(now time.Time) bool {
	s := &c.standby
	if c.Alone {
		return true
	}
	if c.isolated(now) || now.Before(c.abstainUntil) || now.Sub(s.started) < listenFor || !s.behindSince.IsZero() && now.Sub(s.behindSince) < c.Lease {
		return false
	}
	for _, heartbeat := range c.roster.Alive(now) {
		foreign := heartbeat.Member.Role == msg.RoleLeader && (c.known == nil || c.known.Lineage != heartbeat.Lineage)
		if foreign || membership.IsCoordinator(heartbeat) && heartbeat.TickID.After(c.newest()) {
			return false
		}
	}
	return true
}

func (c *Core) ask(now time.Time) {
	if !c.lease.asking {
		c.lease.asking, c.lease.askedAt, c.lease.void = true, now, false
		c.emit(TakeLease{})
	}
}

func (c *Core) renew(now time.Time) {
	if c.lease.mine && !now.Before(c.lease.renewAt) {
		c.ask(now)
	}
}

func (c *Core) leaseTaken(ev LeaseTaken, now time.Time) {
	l := &c.lease
	l.asking = false
	until := l.askedAt.Add(c.Lease)
	switch {
	case ev.Err != nil:
		c.emit(Warn{What: "the lease could not be taken or renewed", Err: ev.Err})
		l.renewAt = now.Add(pollEvery)
	case !ev.Mine:
		c.stepDown("another coordinator has the lease", now)
	case l.void || !now.Before(until):
		c.emit(ReleaseLease{})
	default:
		if !l.mine {
			c.standby.pollAt, c.standby.underLease = now, false
		}
		l.mine, l.until, l.renewAt = true, until, l.askedAt.Add(c.Lease/renewals)
	}
}

// stepDown gives up the lease, and the lead if it has that. What was not
// committed is dropped; its senders are told to try again.
func (c *Core) stepDown(why string, now time.Time) {
	if !c.lease.mine {
		return
	}
	c.lease.mine, c.lease.void = false, true
	s := &c.standby
	s.underLease, s.behindSince, s.pollAt = false, time.Time{}, now.Add(pollEvery)
	c.emit(ReleaseLease{})
	if c.Leading() {
		c.emit(Lead{Why: why})
	}
	if c.leader != nil {
		c.endEpoch()
	}
}
