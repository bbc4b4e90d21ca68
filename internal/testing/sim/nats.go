package sim

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// nats models the message server. It is worse than the real one, which never
// repeats a message or reorders one sender's.
type nats struct {
	sim  *sim
	down time.Duration // until
	// The chances that a message is lost, is held up, and comes again later.
	loss, delay, echo float64
}

func (n *nats) reaches(p *process) bool { return n.sim.now >= max(n.down, p.offNATS) }

// send delivers a message once, twice or never. It reports false if the message
// was itself unlucky, as opposed to meeting an outage.
func (n *nats) send(from, to *process, deliver func()) (lucky bool) {
	s := n.sim
	if to.dead || !n.reaches(from) {
		return true
	}
	if s.chance(n.loss) {
		return false
	}
	arrive := func() {
		if n.reaches(to) {
			to.do(deliver)
		}
	}
	if s.chance(n.echo) {
		s.after(s.between(0, pick(s, 2*ms, 500*ms, 3*time.Second, 8*time.Second)), arrive)
	}
	if s.chance(n.delay) {
		s.after(s.between(0, pick(s, 20*ms, 400*ms, 3*time.Second)), arrive)
		return false
	}
	s.after(s.between(ms/10, ms/2), arrive)
	return true
}

// heartbeat tells the coordinators and propagators of a member.
func (n *nats) heartbeat(from *process, heartbeat membership.Heartbeat) {
	heartbeat.Member.ID = from.id
	for _, c := range n.sim.coordinators {
		n.send(from, c.process, func() { c.step(core.HeartbeatReceived{Heartbeat: &heartbeat}) })
	}
	if heartbeat.Member.Role == msg.RoleLeader {
		for _, p := range n.sim.propagators {
			n.send(from, p.process, func() { p.load(heartbeat.Levels) })
		}
	}
}

// announce tells everyone of a committed tick.
func (n *nats) announce(from *process, id snapshot.TickID) {
	s := n.sim
	for _, c := range s.coordinators {
		if c.process != from {
			n.send(from, c.process, func() { c.step(core.TickAnnounced{TickID: id}) })
		}
	}
	for _, p := range s.pathfinders {
		n.send(from, p.process, func() { p.read(true) })
	}
	if s.onTick != nil && n.reaches(from) {
		s.onTick(s.now)
	}
}
