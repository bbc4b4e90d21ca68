package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A coordinator models the loop of package coordinator around a real core.
type coordinator struct {
	*process
	core     *core.Core
	replica  store.Replica
	disk     *disk      // or nil
	restored *committed // the disk's tick, when it was last read

	subscribed bool                 // to updates
	heartbeat  membership.Heartbeat // the last that it sent
	wakeAt     time.Duration
	spins      int // wakes in a row after which another was due at once
	releasing  int
	refused    bool // the world can't move to its config
	// pauseInCommit is how long it will pause in its next commit.
	pauseInCommit time.Duration

	reading, holding bool
	requests         map[string]*request // that it has not answered, by address
	served           int
	report           msg.TickReport // its last
}

// A request is one copy of an update that reached a coordinator.
type request struct {
	call  *call
	rows  []int // of the call, that this copy has
	from  *process
	reply func(msg.UpdateReply)
}

func (s *sim) newCoordinator(d *disk) *coordinator {
	c := &coordinator{process: s.newProcess("coordinator"), disk: d, wakeAt: never, requests: map[string]*request{}}
	o := core.Options{ID: c.id, Config: s.config, CacheBytes: s.cacheBytes, World: s.limits}
	o.World.Aside = func(work func()) { c.after(s.between(0, 300*ms), work) }
	if d != nil {
		o.Saved = d.summary
	}
	c.core = core.New(o, c.clock())
	c.after(s.between(0, 50*ms), func() {
		c.every(membership.Interval, c.sendHeartbeat)
		c.step(core.TimerFired{})
	})
	return c
}

func (c *coordinator) sendHeartbeat() {
	c.heartbeat = c.core.Heartbeat()
	c.sim.nats.heartbeat(c.process, c.heartbeat)
}

func (c *coordinator) step(event core.Event) {
	if c.core.Stopped() {
		return
	}
	for _, effect := range c.core.Step(event, c.clock()) {
		c.carryOut(effect)
	}
	if c.core.Stopped() {
		c.exit()
		return
	}
	c.setTimer()
}

// exit ends a hand-over once the lease has been released.
func (c *coordinator) exit() {
	if c.releasing == 0 {
		heartbeat := c.core.Heartbeat()
		heartbeat.Leaving = true
		c.sim.nats.heartbeat(c.process, heartbeat)
		c.dead = true
	}
}

func (c *coordinator) untilWake() time.Duration { return c.core.NextWake(c.clock()).Sub(c.clock()) }

func (c *coordinator) setTimer() {
	s := c.sim
	at := s.now + max(c.untilWake(), 0)
	if at >= c.wakeAt {
		return
	}
	c.wakeAt = at
	c.after(at-s.now+s.between(0, ms/5), func() {
		if c.wakeAt != at {
			return
		}
		if c.wakeAt = never; c.untilWake() > 0 {
			c.setTimer()
			return
		}
		c.step(core.TimerFired{})
		if c.spins++; c.untilWake() > 0 {
			c.spins = 0
		} else if c.spins > 10 && !c.core.Stopped() {
			s.fail(Bounded, "%s keeps asking to be woken at once", c.id)
		}
	})
}

func (c *coordinator) take(u *msg.Update, r *request) {
	c.served++
	address := strconv.Itoa(c.served)
	c.requests[address] = r
	c.step(core.UpdateReceived{Update: u, ReplyTo: address})
}

func (c *coordinator) carryOut(effect core.Effect) {
	s := c.sim
	switch e := effect.(type) {
	case core.Reply:
		c.reply(world.Reply(e), nil)
	case core.SendJob:
		job := *e.Job
		for _, p := range s.propagators {
			if p.id == e.Worker {
				s.nats.send(c.process, p.process, func() { p.take(&job, c) })
			}
		}
	case core.AskPaths:
		c.askPaths(e)
	case core.Lead:
		s.note("%s leads: %v %s", c.id, e.Leading, e.Why)
		c.subscribed = e.Leading
		c.sendHeartbeat()
	case core.RefuseReload:
		s.count("reload refused")
		c.refused = true
	case core.Quit:
		s.fail(Progress, "%s quits: %v", c.id, e.Err)
	case core.Restore:
		s.count("state file read")
		c.restored = c.disk.tick
		restored, err := c.disk.restore(e.Config)
		if err != nil { // the file drops a name in use, so its operator puts the old one back
			s.config = c.restored.Config
			s.tellOfReload(0)
			restored, err = c.disk.restore(s.config)
		}
		c.after(s.between(0, 300*ms), func() { c.step(core.Restored{Snapshot: restored, Err: err}) })
	case core.Warn:
		s.note("%s warns: %s: %v", c.id, e.What, e.Err)
		if s.healed && s.now > s.history.faultsEndedAt+lastEcho {
			s.fail(Progress, "%s still warns: %s: %v", c.id, e.What, e.Err)
		}
	case core.CatchUp:
		c.begin(&c.reading, "read")
		c.replica.Known = e.Known
		s.redis.catchUp(c.process, &c.replica, e.Base, e.News, func(view store.View, err error) {
			c.reading = false
			c.disk.save(s.history.find(view.Snapshot), c.id)
			c.step(core.CaughtUp{View: view, Err: err})
		})
	case core.TakeLease:
		c.begin(&c.holding, "request for the lease")
		s.redis.hold(c.process, c.core.Lease, func(mine bool, err error) {
			c.holding = false
			c.step(core.LeaseTaken{Mine: mine, Err: err})
		})
	case core.ReleaseLease:
		c.releasing++
		s.redis.release(c.process, func() {
			if c.releasing--; c.core.Stopped() {
				c.exit()
			}
		})
	case core.Continue:
		c.step(core.Continued{})
	case *core.Commit:
		c.commit(e)
	}
}

// askPaths gives the core the first answer to arrive, or a failure in time.
func (c *coordinator) askPaths(ask core.AskPaths) {
	s, ended := c.sim, false
	end := func(answers []msg.PathAnswer, err error) {
		if !ended {
			ended = true
			c.step(core.PathsAnswered{Job: ask.Job, Answers: answers, Err: err})
		}
	}
	p := s.pathfinders[0]
	if p.id != ask.Pathfinder {
		c.after(ms, func() { end(nil, msg.CodeUnavailable) })
		return
	}
	c.after(core.PathTimeout, func() {
		if !ended {
			s.count("request for paths timed out")
		}
		end(nil, msg.CodeUnavailable)
	})
	s.nats.send(c.process, p.process, func() {
		p.findPaths(ask.Queries, func(answers []msg.PathAnswer, err error) {
			s.nats.send(p.process, c.process, func() { end(answers, err) })
		})
	})
}

// commit starts a commit. A pause that is due comes just before it reads Redis, or just after.
func (c *coordinator) commit(commit *core.Commit) {
	s := c.sim
	if c.restored != nil && (commit.Base == nil || c.restored.After(commit.Base.TickID)) {
		s.history.restorations[commit.Next] = c.restored
	}
	start := func() {
		s.redis.commit(c.process, &commit.Commit, func(err error) {
			if err == nil {
				c.disk.save(s.history.find(commit.Next), c.id)
				c.acknowledge(commit)
			}
			c.step(core.Committed{Err: err})
			if !slices.Equal(c.core.Heartbeat().Levels, c.heartbeat.Levels) {
				c.sendHeartbeat()
			}
		})
	}
	if c.pauseInCommit > 0 && s.now+c.pauseInCommit < s.history.healedAt {
		s.extend(&c.paused, c.pauseInCommit)
	}
	c.pauseInCommit = 0
	if s.chance(0.5) {
		c.do(start)
	} else {
		start()
	}
}

// acknowledge sends messages, none of which can arrive before the core has heard of the commit.
func (c *coordinator) acknowledge(commit *core.Commit) {
	c.report = commit.Report(0, c.clock())
	c.sim.checkAnnounced(c.process, commit.Next.TickID)
	c.sim.nats.announce(c.process, commit.Next.TickID)
	for _, r := range commit.Replies {
		c.reply(r, commit.Next)
	}
}

// begin checks that a core has only one call of a kind out at a time.
func (c *coordinator) begin(out *bool, what string) {
	if *out {
		c.sim.fail(Bounded, "%s starts a second %s", c.id, what)
	}
	*out = true
}

func (c *coordinator) reply(e world.Reply, in *snapshot.Snapshot) {
	s, r := c.sim, c.requests[e.To]
	if r == nil {
		s.fail(NotSilent, "%s answers an update twice", c.id)
		return
	}
	delete(c.requests, e.To)
	if r.call != nil && e.Error == nil {
		s.checkAck(r, in, &e.UpdateReply)
	}
	s.nats.send(c.process, r.from, func() { r.reply(e.UpdateReply) })
}
