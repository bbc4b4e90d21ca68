package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Roster holds the last beat of each member. The zero value is empty. It is
// not safe for concurrent use.
type Roster struct {
	entries []entry // in order of id
}

type entry struct {
	*Beat
	heard time.Time
}

// Hear takes a beat in, and reports whether it is from a newcomer.
func (r *Roster) Hear(beat *Beat, now time.Time) bool {
	r.forget(now)
	i, known := slices.BinarySearchFunc(r.entries, beat.Member.ID, func(e entry, id string) int { return cmp.Compare(e.Member.ID, id) })
	switch {
	case known && beat.Leaving:
		r.entries = slices.Delete(r.entries, i, i+1)
	case known:
		r.entries[i] = entry{beat, now}
	case !beat.Leaving && msg.ValidName(beat.Member.ID) && len(r.entries) < MaxMembers:
		r.entries = slices.Insert(r.entries, i, entry{beat, now})
		return true
	}
	return false
}

func (r *Roster) forget(now time.Time) {
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return now.Sub(e.heard) > Silence })
}

// Alive returns the last beats of the members that are not gone, in order of id.
func (r *Roster) Alive(now time.Time) []*Beat {
	r.forget(now)
	beats := make([]*Beat, len(r.entries))
	for i, e := range r.entries {
		beats[i] = e.Beat
	}
	return beats
}

// Leaders returns the last beats of the members that say that they lead.
func (r *Roster) Leaders(now time.Time) []*Beat {
	return slices.DeleteFunc(r.Alive(now), func(b *Beat) bool { return b.Member.Role != msg.RoleLeader })
}

// Describe adds the members and their problems to a status.
func (r *Roster) Describe(status *msg.Status, now time.Time) {
	for _, beat := range r.Alive(now) {
		status.Members = append(status.Members, beat.Member)
		for _, problem := range beat.Problems {
			problem.Member = beat.Member.ID
			status.Problems = append(status.Problems, problem)
		}
		switch beat.Member.Role {
		case msg.RolePropagator:
			status.Propagators++
		case msg.RolePathfinder:
			status.Pathfinders++
		}
	}
}
