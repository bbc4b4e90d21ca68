package sim

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A schedule is how hard a run is on the cluster.
type schedule string

const (
	// oneAtATime lets each fault heal before the next, and times the recovery.
	oneAtATime schedule = "one fault at a time"
	// overlapping piles faults up, on bad links, but Redis keeps its data. Every promise holds.
	overlapping schedule = "overlapping faults"
	// disastrous adds the loss of Redis's data, so acknowledged ticks may be lost with it.
	disastrous schedule = "overlapping faults with loss of data"
)

// faultsFor is how long new faults keep coming.
const faultsFor = 9 * time.Second

// The longest waits for a tick after a lone fault.
const (
	afterPropagator = time.Second
	afterLeader     = 3 * time.Second
	afterHandOver   = 500 * ms
	afterServer     = 5 * time.Second // from when NATS or Redis is back
	// afterDisaster allows for a standby's state file, which waits for the leader's.
	afterDisaster = 12 * time.Second
)

// A fault starts when it is called and ends by itself after length.
type fault struct {
	name   string
	strike func(s *sim, length time.Duration)
	// A tick must come within this, from the fault's start or else from its end.
	within  time.Duration
	fromEnd bool
	losing  bool // Redis loses data
}

var faults = []fault{
	{name: "leader crashes", within: afterLeader, strike: func(s *sim, d time.Duration) { s.crash(s.leader(), d) }},
	{name: "leader pauses", within: afterLeader, strike: func(s *sim, d time.Duration) { s.pauseLeader(d) }},
	{name: "leader hands over", within: afterHandOver, strike: func(s *sim, d time.Duration) { s.terminate(s.leader(), d) }},
	{name: "leader is cut off Redis", within: afterLeader, strike: func(s *sim, d time.Duration) { s.extend(&s.leader().offRedis, d) }},
	{name: "leader is cut off NATS", within: afterLeader, strike: func(s *sim, d time.Duration) { s.extend(&s.leader().offNATS, d) }},
	{name: "coordinator fails", within: afterLeader, strike: (*sim).failCoordinator},
	{name: "propagator fails", within: afterPropagator, strike: (*sim).failPropagator},
	{name: "pathfinder fails", within: afterPropagator, strike: (*sim).failPathfinder},
	{name: "client fails", within: afterPropagator, strike: (*sim).failClient},
	{name: "reload", within: afterPropagator, strike: (*sim).reload},
	{name: "NATS restarts", within: afterServer, fromEnd: true, strike: func(s *sim, d time.Duration) { s.extend(&s.nats.down, d) }},
	{name: "Redis restarts", within: afterServer, fromEnd: true, strike: (*sim).stopRedis},
	{name: "Redis restarts empty", within: afterServer, fromEnd: true, losing: true, strike: func(s *sim, d time.Duration) {
		s.stopRedis(d)
		s.redis.empty()
	}},
	{name: "Redis and all coordinators restart", within: afterDisaster, fromEnd: true, losing: true, strike: func(s *sim, d time.Duration) {
		s.stopRedis(d)
		s.redis.empty()
		for _, c := range s.coordinators {
			s.crash(c, s.between(ms, d))
		}
	}},
	{name: "Redis goes back", within: afterServer, fromEnd: true, losing: true, strike: func(s *sim, d time.Duration) {
		s.stopRedis(d)
		if n := len(s.redis.backups); n > 0 {
			s.redis.keys = s.redis.backups[pick(s, n-1, s.rng.IntN(n))].clone()
		}
	}},
}

func (s *sim) startFaults() {
	s.count(string(s.schedule))
	s.nats.echo = pick(s, 0, 0.05, 0.3)
	if s.schedule != oneAtATime {
		s.nats.loss, s.nats.delay = pick(s, 0, 0, 0.02, 0.2), pick(s, 0, 0, 0.05, 0.3)
		s.redis.loss, s.redis.delay = pick(s, 0, 0, 0.01, 0.05), pick(s, 0, 0.01, 0.05)
	}
	s.nextFault(s.now + faultsFor)
}

func (s *sim) nextFault(end time.Duration) {
	if s.now >= end {
		s.after(max(s.history.healedAt-s.now, 0), s.endFaults)
		return
	}
	f, length := pick(s, faults...), s.between(ms, pick(s, 300*ms, 2500*ms, 4*time.Second))
	if f.losing && s.schedule == overlapping || f.within == afterDisaster && s.schedule != disastrous {
		s.nextFault(end)
		return
	}
	if s.chance(0.05) {
		length *= 2
	}
	s.note("FAULT %s for %v", f.name, length)
	s.count(f.name)
	s.history.faults++
	s.history.mayLose = s.history.mayLose || f.losing && s.schedule == disastrous
	s.extend(&s.history.healedAt, length)
	f.strike(s, length)
	if s.schedule == oneAtATime && s.now < max(s.redis.down, s.lastOffRedis()) {
		s.extend(&s.history.healedAt, length+patience) // calls that it left hanging time out
	}
	if s.schedule != oneAtATime {
		s.after(s.between(0, pick(s, 10*ms, 2*time.Second, 3*time.Second)), func() { s.nextFault(end) })
		return
	}
	// The wait starts once a commit that was under way has had time to land.
	const landing = 20 * ms
	wait, within := landing, f.within-landing
	if f.fromEnd {
		wait, within = length, f.within
	}
	s.after(wait, func() {
		s.awaitTick(f.name, within, func() {
			// A process that has just started must be heard of before it counts as there.
			s.after(max(s.history.healedAt-s.now, 0)+s.between(membership.Interval+200*ms, time.Second), func() { s.nextFault(end) })
		})
	})
}

// awaitTick calls then at the next tick that is announced.
func (s *sim) awaitTick(after string, within time.Duration, then func()) {
	since, came := s.now, false
	s.onTick = func(at time.Duration) {
		came, s.onTick = true, nil
		s.Recoveries[after] = max(s.Recoveries[after], at-since)
		s.after(0, then)
	}
	s.after(within, func() {
		if !came {
			s.fail(Progress, "no tick for %v after %q", within, after)
		}
	})
}

func (s *sim) extend(until *time.Duration, length time.Duration) { *until = max(*until, s.now+length) }

// leader returns the coordinator that has the lease, or else any.
func (s *sim) leader() *coordinator {
	for _, c := range s.coordinators {
		if c.id == s.redis.lease() {
			return c
		}
	}
	return pick(s, s.coordinators...)
}

// pauseLeader often strikes in the middle of a commit, where it matters most.
func (s *sim) pauseLeader(length time.Duration) {
	c := s.leader()
	if s.schedule == oneAtATime || s.chance(0.3) {
		s.extend(&c.paused, length)
		return
	}
	c.pauseInCommit = length + pick(s, 0, core.DefaultLease)
	s.extend(&s.history.healedAt, c.pauseInCommit+time.Second)
}

func (s *sim) crash(c *coordinator, length time.Duration) {
	c.dead = true
	s.replace(c, length)
}

// terminate is SIGTERM. A hand-over that takes too long is cut short.
func (s *sim) terminate(c *coordinator, length time.Duration) {
	c.do(func() { c.step(core.Stopping{}) })
	s.replace(c, max(length, 100*ms))
}

func (s *sim) replace(c *coordinator, length time.Duration) {
	s.extend(&s.history.healedAt, length)
	s.after(length, func() {
		if i := slices.Index(s.coordinators, c); i >= 0 {
			c.dead, s.coordinators[i] = true, s.newCoordinator(c.disk)
		}
	})
}

func (s *sim) failCoordinator(length time.Duration) {
	switch c := pick(s, s.coordinators...); s.rng.IntN(5) {
	case 0:
		s.crash(c, length)
	case 1:
		s.terminate(c, length)
	case 2:
		s.extend(&c.paused, length)
	case 3:
		s.extend(&c.offRedis, length)
	default:
		if s.schedule == oneAtATime {
			s.crash(c, length)
			return
		}
		for _, c := range s.coordinators {
			s.crash(c, length)
		}
	}
}

func (s *sim) failPropagator(length time.Duration) {
	i := s.rng.IntN(len(s.propagators))
	p := s.propagators[i]
	switch s.rng.IntN(6) {
	case 0:
		p.dead = true
		s.after(length, func() {
			s.propagators[i].dead = true
			s.propagators[i] = s.newPropagator()
		})
	case 1:
		s.extend(&p.paused, length)
	default:
		p.defect = pick(s, hung, slow, otherVersion, garbling)
		s.count("propagator " + string(p.defect))
		s.after(length, func() { p.defect = healthy })
	}
	if s.schedule == oneAtATime {
		s.probe()
	}
}

// probe checks that an agent which needs a new map gets in while a propagator is faulty.
func (s *sim) probe() {
	for _, c := range s.clients {
		if c.dead || c.leaving || c.session == nil {
			continue
		}
		agent := msg.Agent{ID: probeID, At: msg.Point{float64(s.rng.IntN(8000)) / 1000, 0, 3}, Faction: "red", Profile: "guard", Strength: new(1.0)}
		k := &call{op: msg.OpPut, agents: []msg.Agent{agent}, answered: never}
		c.start(k)
		// It may have to wait for a change of gates, and for an earlier row of its own.
		within := afterPropagator + 3*time.Duration(float64(time.Second)/s.config.TickRate)
		s.extend(&s.history.healedAt, within/2)
		struck, ground := s.history.faults, s.history.latest.GatesTick
		check := func(waited time.Duration) {
			if k.answered == never && s.history.faults == struck {
				s.fail(Progress, "an update has waited %v with one propagator faulty", waited)
			}
		}
		s.after(within, func() {
			if s.history.latest.GatesTick == ground {
				check(within)
			} else { // a change that was under way came first, and the row has gone with the next
				s.after(afterPropagator, func() { check(within + afterPropagator) })
			}
		})
		return
	}
}

func (s *sim) failPathfinder(length time.Duration) {
	if p := s.pathfinders[0]; s.chance(0.5) {
		s.extend(&p.paused, length)
	} else {
		p.dead, s.pathfinders[0] = true, s.newPathfinder()
	}
}

func (s *sim) failClient(length time.Duration) {
	c := pick(s, s.clients...)
	s.extend(&c.troubled, length)
	switch s.rng.IntN(4) {
	case 0:
		s.extend(&c.paused, length)
		return
	case 1:
		s.extend(&c.offNATS, length)
		return
	case 2:
		c.dead = true
	default:
		if c.session != nil && !c.leaving {
			c.leaving = true
			c.do(func() {
				c.send(msg.Update{Op: msg.OpBye, Session: c.session.id}, nil, nil, nil, func(msg.UpdateReply, int) { c.dead = true })
			})
		}
	}
	s.newClient()
}

// reload changes the world file. Each coordinator sees it in its own time.
func (s *sim) reload(length time.Duration) {
	s.config = pick(s, s.scene.configs...)
	s.tellOfReload(min(length, time.Second))
}

func (s *sim) tellOfReload(within time.Duration) {
	for _, c := range s.coordinators {
		c.after(s.between(0, within), func() {
			c.refused = false
			c.step(core.Reloaded{Config: s.config})
		})
	}
}

func (s *sim) stopRedis(length time.Duration) {
	s.extend(&s.redis.down, length)
	s.redis.version++ // connections end, and their WATCH with them
}

func (s *sim) lastOffRedis() (until time.Duration) {
	for _, c := range s.coordinators {
		until = max(until, c.offRedis)
	}
	return until
}
