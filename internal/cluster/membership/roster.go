package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Roster holds the last heartbeat of each member. The zero value is empty. It is
// not safe for concurrent use.
type Roster struct {
	entries []entry // in order of id
}

type entry struct {
	*Heartbeat
	heard time.Time
}

// Hear takes a heartbeat in, and reports whether it is from a newcomer.
func (r *Roster) Hear(heartbeat *Heartbeat, now time.Time) bool {
	r.forget(now)
	i, known := slices.BinarySearchFunc(r.entries, heartbeat.Member.ID, func(e entry, id string) int { return cmp.Compare(e.Member.ID, id) })
	switch {
	case known && heartbeat.Leaving:
		r.entries = slices.Delete(r.entries, i, i+1)
	case known:
		r.entries[i] = entry{heartbeat, now}
	case !heartbeat.Leaving && msg.ValidName(heartbeat.Member.ID) && len(r.entries) < MaxMembers:
		r.entries = slices.Insert(r.entries, i, entry{heartbeat, now})
		return true
	}
	return false
}

func (r *Roster) forget(now time.Time) {
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return now.Sub(e.heard) > Silence })
}

// Alive returns the last heartbeats of the members that are not gone, in order of id.
func (r *Roster) Alive(now time.Time) []*Heartbeat {
	r.forget(now)
	heartbeats := make([]*Heartbeat, len(r.entries))
	for i, e := range r.entries {
		heartbeats[i] = e.Heartbeat
	}
	return heartbeats
}

// Leaders returns the last heartbeats of the members that say that they lead.
func (r *Roster) Leaders(now time.Time) []*Heartbeat {
	return slices.DeleteFunc(r.Alive(now), func(b *Heartbeat) bool { return b.Member.Role != msg.RoleLeader })
}

// Describe adds the members and their problems to a status, and a problem for each role that nobody has.
func (r *Roster) Describe(status *msg.Status, now time.Time) {
	led := false
	for _, heartbeat := range r.Alive(now) {
		status.Members = append(status.Members, heartbeat.Member)
		for _, problem := range heartbeat.Problems {
			problem.Member = heartbeat.Member.ID
			status.Problems = append(status.Problems, problem)
		}
		switch heartbeat.Member.Role {
		case msg.RoleLeader:
			led = true
		case msg.RoleStandby:
			led = led || status.Instance != "" // which any coordinator may run
		case msg.RolePropagator:
			status.Propagators++
		case msg.RolePathfinder:
			status.Pathfinders++
		}
	}
	lacks := func(is bool, code msg.ProblemCode, message string) {
		if is {
			status.Problems = append(status.Problems, msg.Problem{Code: code, Message: message})
		}
	}
	lacks(!led, msg.ProblemNoLeader, "no coordinator is heard to lead, so nothing changes and answers come from the last tick")
	lacks(status.Propagators == 0, msg.ProblemNoPropagator, "no propagator is running, so changes that need new agent maps are held until one is")
	lacks(status.Pathfinders == 0, msg.ProblemNoPathfinder, "no pathfinder is running, so no query is answered and movers get no new paths until one is")
}
