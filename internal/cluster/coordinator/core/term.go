package core

import (
	"errors"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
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
	// retryAfter is the wait before a failed commit is tried again.
	retryAfter = 50 * time.Millisecond
)

// A term is one coordinator's time as leader, under one epoch.
type term struct {
	world       *world.World
	dispatcher  dispatcher
	established bool // its first tick is committed

	// rivalSince and rivalLast span the heartbeats of another leader, heard without a break.
	rivalSince, rivalLast time.Time

	due    time.Time // when the next tick should begin
	making *tick     // begun, and waiting for maps
	made   []*tick   // finished; the first is being committed
	// closing is how long ticks have lately taken from their last map to being committed.
	closing time.Duration
	// committing says that a Commit is out. If not, the next may go at retryAt.
	committing bool
	retryAt    time.Time
}

// A tick is one tick on its way to Redis.
type tick struct {
	due, begun, deadline time.Time
	closed, sent         time.Time // when it stopped waiting for maps, and was first given to Redis
	snapshot             *snapshot.Snapshot
	commit               *store.Commit
	replies              []world.Reply
	report               msg.TickReport
}

// takeOver starts a term from the newest tick known.
func (c *Core) takeOver(now time.Time) {
	from, seen, lost := c.origin(now)
	head := from.Head
	// A counter alone would start again if Redis lost it, so the clock is a floor.
	epoch := max(c.highest.Epoch+1, from.Epoch+1, uint64(max(now.UnixMilli(), 0)))
	head.BeginEpoch(snapshot.TickID{Epoch: epoch, Tick: seen}, c.newest())
	head.Leader = c.ID
	c.noteTickID(head.TickID)
	c.term = &term{
		world:      world.Resume(from, head, c.cache, now, c.World),
		dispatcher: dispatcher{cache: c.cache},
		due:        now,
	}
	if lost {
		c.term.world.Lose(c.newLineage(now), now)
	}
	if c.file.differsSince.IsZero() {
		c.reload(world.Edit)
	} else {
		c.reload(world.Takeover)
	}
}

func (t *term) period() time.Duration {
	return time.Duration(float64(time.Second) / t.world.Config().TickRate)
}

// levels returns the level in use and any that the world is moving to.
func (t *term) levels() []*graph.Level {
	levels := []*graph.Level{t.world.Config().Level}
	if cfg := t.world.Coming(); cfg != nil && cfg.Level.Hash() != levels[0].Hash() {
		levels = append(levels, cfg.Level)
	}
	return levels
}

// levelFor returns the hash of the level that a propagator needs for maps of that priority. One
// that has the coming level has the present one too.
func (t *term) levelFor(p mapcache.Priority) string {
	hashes := t.levelHashes()
	if p == mapcache.Urgent && !t.world.Switching() {
		return hashes[0]
	}
	return hashes[len(hashes)-1]
}

func (t *term) levelHashes() []string {
	var hashes []string
	for _, level := range t.levels() {
		hashes = append(hashes, level.Hash())
	}
	return hashes
}

func (c *Core) updated(ev Updated, now time.Time) {
	if !c.Leading() || c.stopping {
		c.emit(Reply{To: ev.ReplyTo, Reply: refusal(msg.CodeNotReady, "this coordinator does not lead; send the update again")})
		return
	}
	if reply := c.term.world.Submit(ev.Update, ev.ReplyTo, now); reply != nil {
		reply.Tick = c.known.Tick
		c.emit(Reply{To: ev.ReplyTo, Reply: *reply})
	}
}

func (c *Core) mayBegin() bool {
	t := c.term
	return t.making == nil && !c.stopping && len(t.made) < maxMade && (t.established || len(t.made) == 0)
}

// lead does what the time calls for.
func (c *Core) lead(now time.Time) {
	t := c.term
	if c.mayBegin() && !now.Before(t.due) {
		c.begin(now)
		now = c.Clock()
	}
	t.dispatcher.reclaim(now)
	c.progress(now)
	c.commit(now)
}

func (c *Core) begin(now time.Time) {
	t := c.term
	making := &tick{due: t.due}
	if t.due = t.due.Add(t.period()); t.due.Before(now) {
		t.due = now // behind: the ticks that were missed are not made up
	}
	c.forgiveIfDeaf(now)
	// A member that holds a later epoch, which Redis has lost, would never follow
	// this one. If that epoch is a successor's instead, the fence refuses this tick.
	t.world.Overtake(c.highest)
	t.world.Begin(now)
	making.begun = c.Clock()
	share := func(of float64) time.Duration { return time.Duration(of * float64(t.period())) }
	making.deadline = making.begun.Add(min(share(mapsShare), making.due.Add(share(doneShare)-t.closing).Sub(making.begun)))
	making.report.SnapMS = millis(making.begun.Sub(now))
	t.making = making
}

func (c *Core) computed(result *mapjob.Result, now time.Time) {
	t := c.term
	if err := t.dispatcher.take(result, t.period(), now); err != nil {
		c.emit(Warn{What: "a propagator failed a job", Err: err})
	}
	c.progress(now)
}

// progress gives out shards, and finishes the tick if it has its maps or can
// wait no longer.
func (c *Core) progress(now time.Time) {
	t := c.term
	if t.making != nil && c.cache.Missing(mapcache.Urgent) == 0 {
		t.world.Advance() // after a change of gates, that admits the rows, which may lack maps
	}
	c.dispatch(now)
	if t.making != nil && (c.cache.Missing(mapcache.Urgent) == 0 || !t.dispatcher.busy() || !now.Before(t.making.deadline)) {
		c.finish(now)
	}
}

func (c *Core) dispatch(now time.Time) {
	t := c.term
	for _, p := range [...]mapcache.Priority{mapcache.Urgent, mapcache.Background} {
		if c.cache.Queued(p) == 0 {
			continue
		}
		for _, given := range t.dispatcher.give(p, c.roster.Alive(now), t.levelFor(p), &c.jobs, now) {
			given.Job.Coordinator = c.ID
			c.emit(given)
		}
	}
}

func (c *Core) finish(now time.Time) {
	t := c.term
	made := t.making
	made.closed = now
	result := t.world.Finish(now)
	if result.Refused != nil {
		c.refuse(result.Refused)
	}
	made.snapshot, made.replies = result.Snapshot, result.Replies
	s, r := result.Snapshot, &made.report
	r.V, r.Epoch, r.Tick, r.GatesTick = msg.Version, s.Epoch, s.Tick, s.GatesTick
	r.Agents, r.Rows, r.Waiting, r.CacheBytes = s.Agents.Count, result.Rows, t.world.Waiting(), c.cache.Bytes()
	r.CacheHits, r.CacheMisses = result.CacheHits, c.cache.TakeMisses()
	r.MapsMS, r.ReduceMS = millis(now.Sub(made.begun)), millis(c.Clock().Sub(now))
	t.making, t.made = nil, append(t.made, made)
	c.commit(c.Clock())
}

// commit sends the oldest finished tick to Redis, unless one is on its way.
func (c *Core) commit(now time.Time) {
	t := c.term
	if t.committing || len(t.made) == 0 || now.Before(t.retryAt) {
		return
	}
	next := t.made[0]
	if next.sent.IsZero() {
		next.sent = now
	}
	next.commit = &store.Commit{Base: c.known, Next: next.snapshot, Levels: t.levels()}
	t.committing = true
	c.emit(Commit{next.commit})
}

func (c *Core) committed(ev Committed, now time.Time) {
	t := c.term
	if t == nil || !t.committing || t.made[0].commit != ev.Commit {
		return // of an earlier term
	}
	t.committing = false
	switch {
	case errors.Is(ev.Err, store.ErrDeposed):
		c.stepDown("another coordinator has taken over", now)
	case ev.Err != nil:
		c.emit(Warn{What: "a tick could not be committed", Err: ev.Err})
		t.retryAt = now.Add(retryAfter)
		if errors.Is(ev.Err, store.ErrNoLease) {
			c.ask(now)
		}
	default:
		c.announce(ev.Bytes, now)
		c.commit(now)
	}
}

// announce tells the world of the tick that has just been committed.
func (c *Core) announce(bytes int, now time.Time) {
	t := c.term
	done := t.made[0]
	t.made = slices.Delete(t.made, 0, 1)
	c.known = done.snapshot
	c.Saved, c.recovery = nil, recovery{}
	c.noteTickID(c.known.TickID)
	r := done.report
	r.RedisBytes, r.CommitMS, r.TotalMS = int64(bytes), millis(now.Sub(done.sent)), millis(now.Sub(done.due))
	r.Late = now.Sub(done.due) > t.period()
	if t.established {
		// It rises at once and falls slowly, since being late costs more than not waiting.
		t.closing = max(min(now.Sub(done.closed), t.period()), t.closing-t.closing/8)
	} else {
		t.established, t.due, c.file.differsSince = true, now, time.Time{}
		t.world.ForgiveSilence(now) // it was sent no updates until now
		c.emit(Lead{Leading: true})
	}
	c.emit(Announce{r})
	for _, reply := range done.replies {
		c.emit(Reply{To: reply.To, Reply: reply.UpdateReply})
	}
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
