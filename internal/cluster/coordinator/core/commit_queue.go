package core

import (
	"errors"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// retryAfter is the wait before a failed commit is tried again.
const retryAfter = 50 * time.Millisecond

// A Commit is a tick on its way out, and the effect that sends it: write it to Redis and then to
// the state file, and give the core Committed. If both writes worked, then publish its Report and
// send its Replies. In that order, whoever has heard of the tick finds that the core knows of it.
type Commit struct {
	store.Commit
	Replies []world.Reply

	report msg.TickReport
	period time.Duration
	// deadline is when it stops waiting for maps. The rest are the ends of its stages.
	deadline                                   time.Time
	due, begun, snapped, closed, reduced, sent time.Time
}

// Report returns the report of a commit that wrote that many bytes and has ended now.
func (c *Commit) Report(bytes int, now time.Time) msg.TickReport {
	millis := func(from, to time.Time) float64 { return float64(to.Sub(from).Microseconds()) / 1000 }
	r := c.report
	r.SnapMS, r.MapsMS, r.ReduceMS = millis(c.begun, c.snapped), millis(c.snapped, c.closed), millis(c.closed, c.reduced)
	r.RedisBytes, r.CommitMS, r.TotalMS, r.Late = int64(bytes), millis(c.sent, now), millis(c.due, now), now.Sub(c.due) > c.period
	return r
}

// commit sends the oldest finished tick, unless one is on its way.
func (c *driver) commit(now time.Time) {
	l := c.leader
	if c.committing != nil || len(l.made) == 0 || now.Before(l.retryAt) {
		return
	}
	next := l.made[0]
	if next.sent.IsZero() {
		next.sent = now
	}
	next.Base, next.Levels, next.Cache, c.committing = c.known, l.levels(), &l.stored, next
	if next.Next.Instance.ID == "" {
		next.Keep, next.KeepOnly = membership.LevelsInUse(c.crew.members(now))
	}
	c.emit(next)
}

func (c *Core) committed(err error, now time.Time) {
	l, done := c.leader, c.committing
	c.committing = nil
	switch {
	case l == nil && err != nil: // it has stepped down meanwhile
		c.refuseUpdates(done.Replies)
	case l == nil && c.known != nil && c.known.After(done.Next.TickID):
		c.noticeLoss(&done.Next.Head)
	case errors.Is(err, store.ErrDeposed):
		c.stepDown("another coordinator has taken over", now)
	case err != nil:
		c.emit(Warn{What: "a tick could not be committed", Err: err})
		l.retryAt = now.Add(retryAfter)
		if errors.Is(err, store.ErrNoLease) {
			c.ask(now)
		}
	default:
		c.known, c.Saved, c.recovery = done.Next, nil, recovery{}
		c.noteTickID(c.known.TickID)
		if l == nil {
			return
		}
		if !l.established {
			c.file.differsSince = time.Time{}
			c.emit(Lead{Leading: true})
		}
		c.afterCommit(now)
	}
}

func (c *driver) afterCommit(now time.Time) {
	l := c.leader
	if l.established {
		// It rises at once and falls slowly, since being late costs more than not waiting.
		l.closing = max(min(now.Sub(l.made[0].closed), l.period()), l.closing-l.closing/64)
	} else {
		l.established, l.due = true, now
		l.world.RenewSessions(now) // it was sent no updates until now
	}
	l.made = slices.Delete(l.made, 0, 1)
	c.commit(now)
	c.askPaths(now) // the pathfinders can now have the tick that the queries need
}
