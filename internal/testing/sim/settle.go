package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// lastEcho is how long after the faults end something that they delayed can still arrive.
	lastEcho = 8 * time.Second
	// settleWithin is how long after them the cluster may take to come to rest.
	settleWithin = lastEcho + 7*time.Second
	// pinnedBytes is room for the maps that the cache may not drop, whatever its limit.
	pinnedBytes = 16 << 10
)

// endFaults ends the faults and the calls, and waits for the cluster to come to rest.
func (s *sim) endFaults() {
	s.note("the faults end")
	s.healed, s.history.faultsEndedAt = true, s.now
	s.nats.loss, s.nats.delay, s.nats.echo, s.redis.loss, s.redis.delay = 0, 0, 0, 0, 0
	// A request that Redis was sent may be 4 s on its way, and then take the lease.
	s.awaitTick("all faults", afterDisaster+4*time.Second, s.awaitSettled)
}

func (s *sim) awaitSettled() {
	promise, problem := s.unsettled()
	switch {
	case problem == "":
		if s.crowd != nil {
			s.crowd.check()
		}
		if s.disks {
			s.checkNoSilentLoss()
		}
		s.redis.catchUp(s.newProcess("newcomer"), &store.Replica{Known: s.config}, nil, false, func(view store.View, err error) {
			if s.over = true; err != nil || view.Snapshot == nil {
				s.fail(WholeTicks, "a newcomer can't read the world: %v", err)
			}
		})
	case s.now > s.history.faultsEndedAt+settleWithin:
		s.fail(promise, "%v after the faults ended, %s", settleWithin, problem)
	default:
		s.after(130*ms, s.awaitSettled)
	}
}

// unsettled returns what is still not as it should be once nothing happens.
func (s *sim) unsettled() (Promise, string) {
	t := s.history.latest
	leaders := slices.DeleteFunc(slices.Clone(s.coordinators), func(c *coordinator) bool { return !c.core.Leading() })
	if len(leaders) != 1 || leaders[0].id != t.Leader {
		return Progress, fmt.Sprintf("%d coordinators lead", len(leaders))
	}
	leader := leaders[0]
	switch {
	case !leader.refused && !t.Config.Same(s.config):
		return Progress, "the world has not moved to the new config"
	case s.crowd != nil && s.crowd.open > 0:
		return Progress, "the crowd has no answer"
	case s.commander != nil && s.commander.unsettled(t) != "":
		return Progress, s.commander.unsettled(t)
	case leader.report.Waiting > 0:
		return Progress, "rows wait for maps"
	case leader.report.CacheBytes > s.cacheBytes+pinnedBytes:
		return Bounded, fmt.Sprintf("the cache has %d bytes", leader.report.CacheBytes)
	case s.history.find(s.pathfinders[0].current) != t:
		return Progress, "the pathfinder is behind"
	}
	for _, c := range s.coordinators {
		if s.history.find(c.core.Known()) != t {
			return Progress, c.id + " is behind"
		}
		if len(c.requests) > 0 {
			return NotSilent, c.id + " has not answered an update"
		}
	}
	for _, p := range s.propagators {
		if p.queued > 0 || len(p.levels) != 1 {
			return Bounded, p.id + " still has jobs, or levels other than the one in use"
		}
	}
	for r := range t.Agents.All() {
		if r.Expires != 0 && r.Expires <= t.TimeMS {
			return NoGhosts, fmt.Sprintf("agent %d has outlived its time", r.ID)
		}
	}
	for _, e := range t.Table.Diff(snapshot.Table{}) {
		if e.ExpiresMS != 0 && e.ExpiresMS <= t.TimeMS {
			return NoGhosts, e.Name + " has outlived its time"
		}
	}
	for _, c := range s.clients {
		if promise, problem := s.clientUnsettled(c, t); problem != "" {
			return promise, c.id + problem
		}
	}
	return "", ""
}

func (s *sim) clientUnsettled(c *client, t *committed) (Promise, string) {
	if c.dead || c.leaving {
		owns := slices.ContainsFunc(t.versions[:], func(v *version) bool {
			return v != nil && v.live && v.call.client == c && v.call.owned()
		})
		if owns || slices.ContainsFunc(t.Owners, func(o snapshot.Owner) bool { return o.Writer == c.writer }) {
			return NoGhosts, " has ended, and still owns something or has a session"
		}
		return "", ""
	}
	if c.open > 0 || c.restoring || c.session == nil || !slices.Contains(t.Owners, snapshot.Owner{Writer: c.writer, Session: c.session.id}) {
		return Progress, " has calls unanswered, or no session"
	}
	for id, last := range c.mirror {
		sent := func(k *call) msg.Agent { return k.agents[slices.Index(k.keys, key(id))] }
		if last == nil || s.history.lostTail || sent(last).TTL != 0 {
			continue
		}
		if v := t.versions[id]; v == nil || v.call.client == c && !v.call.restamped && (!v.live || sent(v.call).At != sent(last).At) {
			return Acknowledged, fmt.Sprintf(" thinks that it has agent %d from %v", id, last)
		}
	}
	return "", ""
}
