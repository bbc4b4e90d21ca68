package membership

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Hosting is what a coordinator or a pathfinder says about a world's instances.
type Hosting struct {
	// Open says that it is able to take a share of them.
	Open bool `msgpack:"open"`

	// The rest are a coordinator's. Marks are those of the partitions that it leads, or has the newest copy of.
	Marks []Mark `msgpack:"marks,omitempty"`
	// Levels are the hashes of all that are in use in the partitions that have a bit in Accounted.
	Levels    []string `msgpack:"levels,omitempty"`
	Accounted uint64   `msgpack:"accounted,omitempty"`
}

// A Mark places a partition in its history, by the epoch of its lease and the number of writes to it.
type Mark struct {
	Partition int             `msgpack:"partition"`
	At        snapshot.TickID `msgpack:"at"`
}

// A Placement has the member that each partition belongs with, or nil in all if there is none.
type Placement [msg.Partitions]*Heartbeat

// IsCoordinator reports whether a heartbeat is a leader's or a standby's.
func IsCoordinator(h *Heartbeat) bool {
	return h.Member.Role == msg.RoleLeader || h.Member.Role == msg.RoleStandby
}

// IsPathfinder reports whether a heartbeat is a pathfinder's.
func IsPathfinder(h *Heartbeat) bool { return h.Member.Role == msg.RolePathfinder }

// Place shares the partitions evenly among the members of a role that are open, or if none is among all that host.
// It is rendezvous hashing with bounded loads, so all who hear the same members agree, and a change moves few.
func Place(members []*Heartbeat, role func(*Heartbeat) bool) (placement Placement) {
	hosts := slices.DeleteFunc(slices.Clone(members), func(h *Heartbeat) bool { return !role(h) || h.Hosting == nil })
	if slices.ContainsFunc(hosts, func(h *Heartbeat) bool { return h.Hosting.Open }) {
		hosts = slices.DeleteFunc(hosts, func(h *Heartbeat) bool { return !h.Hosting.Open })
	}
	if len(hosts) == 0 {
		return placement
	}
	most, loads := (msg.Partitions+len(hosts)-1)/len(hosts), make([]int, len(hosts))
	var key []byte
	for p := range placement {
		best, highest := -1, uint64(0)
		for i, h := range hosts {
			key = append(append(key[:0], byte(p)), h.Member.ID...)
			if score := xxhash.Sum64(key); loads[i] < most && (best < 0 || score > highest) {
				best, highest = i, score
			}
		}
		placement[p] = hosts[best]
		loads[best]++
	}
	return placement
}

// Has reports whether a partition belongs with a member.
func (p *Placement) Has(partition int, member string) bool {
	return p[partition] != nil && p[partition].Member.ID == member
}

// LevelsInUse returns the hashes of the levels that a world and its instances need. It also reports whether
// those are sure to be all, which they are not while no coordinator accounts for some partition.
func LevelsInUse(members []*Heartbeat) (hashes []string, all bool) {
	var accounted uint64
	hosted := false
	for _, h := range members {
		if h.Member.Role == msg.RoleLeader {
			hashes = append(hashes, h.Levels...)
		}
		if IsCoordinator(h) && h.Hosting != nil {
			hosted, accounted, hashes = true, accounted|h.Hosting.Accounted, append(hashes, h.Hosting.Levels...)
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes), !hosted || accounted == 1<<msg.Partitions-1
}
