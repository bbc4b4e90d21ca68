package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A tick waits for missing maps for up to mapsShare of its period, and less if
	// it would otherwise be committed after doneShare.
	mapsShare = 0.4
	doneShare = 0.85
	// maxMade lets one tick be made while the one before is being committed.
	// Past that, ticks stretch: they never queue.
	maxMade = 2
)

func (c *driver) mayBegin() bool {
	l := c.leader
	return l.making == nil && !l.resting && !c.stopping && len(l.made) < maxMade && (l.established || len(l.made) == 0)
}

// idle reports whether every tick that has begun is committed.
func (l *leader) idle() bool { return l.making == nil && len(l.made) == 0 }

// lead does what the time calls for.
func (c *driver) lead(now time.Time) {
	l := c.leader
	if c.mayBegin() && !now.Before(l.due) {
		c.begin(now)
		return
	}
	if l.idle() {
		l.world.Prefetch()
	}
	l.dispatcher.reclaim(now)
	c.commit(now)
	c.progress(now)
}

func (c *driver) begin(now time.Time) {
	l := c.leader
	l.making = &Commit{due: l.due, begun: now, period: l.period()}
	if l.due = l.due.Add(l.period()); l.due.Before(now) {
		l.due = now // behind: the ticks that were missed are not made up
	}
	l.paths.renew(c.crew.pathfinders(now), l.period())
	l.world.BeginStep(now)
	c.emit(Continue{})
}

// continued goes on after a stage of a tick, now that it is known how long that took.
func (c *driver) continued(now time.Time) {
	l := c.leader
	if m := l.making; m != nil {
		share := func(of float64) time.Duration { return time.Duration(of * float64(m.period)) }
		m.snapped, m.deadline = now, now.Add(min(share(mapsShare), m.due.Add(share(doneShare)-l.closing).Sub(now)))
		c.lead(now)
		return
	}
	l.made[len(l.made)-1].reduced = now
	c.commit(now)
	if len(l.made) > 1 { // behind, so no commit may end between two ticks
		c.askPaths(now)
	}
}

func (c *driver) computed(result *mapjob.Result, now time.Time) {
	l := c.leader
	baked, err := l.takeBake(result)
	if !baked {
		err = l.dispatcher.take(result, l.period(), now)
	}
	if err != nil {
		c.emit(Warn{What: "a propagator failed a job", Err: err})
	}
	c.progress(now)
}

// progress gives out shards, and finishes the tick if it has its maps or can
// wait no longer.
func (c *driver) progress(now time.Time) {
	l := c.leader
	if l.making != nil && c.cache.Missing(mapcache.Urgent) == 0 {
		l.world.Advance() // after the switch of a reload, that admits the rows, which may lack maps
	}
	c.dispatch(now)
	if l.making != nil && (c.cache.Missing(mapcache.Urgent) == 0 || !l.dispatcher.busy() || !now.Before(l.making.deadline)) {
		c.finish(now)
	}
}

func (c *driver) dispatch(now time.Time) {
	l := c.leader
	c.dispatchBakes(now)
	for _, p := range [...]mapcache.Priority{mapcache.Urgent, mapcache.Background} {
		if c.cache.Queued(p) == 0 {
			continue
		}
		for _, given := range l.dispatcher.give(p, c.crew.members(now), l.levelFor(p), &c.jobs, now) {
			given.Job.Coordinator = c.member
			c.emit(given)
		}
	}
}

func (c *driver) finish(now time.Time) {
	l := c.leader
	made := l.making
	made.closed = now
	result := l.world.Finish(now)
	if result.Refused != nil {
		c.refuse(result.Refused)
	}
	made.Next, made.Replies = result.Snapshot, result.Replies
	s, r := result.Snapshot, &made.report
	r.V, r.Epoch, r.Tick, r.GatesTick = msg.Version, s.Epoch, s.Tick, s.GatesTick
	r.Agents, r.Rows, r.Waiting, r.CacheBytes = s.Agents.Count, result.Rows, l.world.Waiting(), c.cache.Bytes()
	r.CacheHits, r.CacheMisses = result.CacheHits, c.cache.TakeMisses()
	stats := l.world.MoverStats()
	r.Movers, r.MoversWaiting, r.Paths = stats.Movers, stats.Waiting, l.paths.noteTick(stats.Waiting, now)
	l.making, l.made, l.resting = nil, append(l.made, made), s.Instance.Still
	c.tellHeld(now)
	c.emit(Continue{})
}
