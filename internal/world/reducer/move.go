package reducer

import (
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Same reports, cheaply, whether two records are sure to add the same to the
// layers. Unlike the other methods it may be called from several goroutines.
func (r *Resolver) Same(a, b *snapshot.Record) bool {
	if !a.State.Live() || !b.State.Live() {
		return a.State.Live() == b.State.Live()
	}
	if a.Node != b.Node || a.Strength != b.Strength || a.Faction != b.Faction || a.Profile != b.Profile {
		return false
	}
	return a.Node != graph.NoNode && !r.exact[a.Profile] || a.Pose == b.Pose
}

// A Source is all that an agent's maps depend on, but for where it stands. The zero Source is nobody's.
type Source struct {
	strength         int32
	faction, profile uint8
	live             bool
}

// SourceOf returns an agent's source, or the zero one if it is not live.
func SourceOf(t *snapshot.Traits) Source {
	if !t.State.Live() {
		return Source{}
	}
	return Source{t.Strength, t.Faction, t.Profile, true}
}

// Live reports whether the source is an agent's.
func (s Source) Live() bool { return s.live }

// ByNode reports whether an agent on the mesh adds the same wherever it stands at one node.
func (r *Resolver) ByNode(s Source) bool { return s.live && !r.exact[s.profile] }

// Move queues the commonest change: a source that goes ByNode moves between two nodes. It reports false,
// and queues nothing, unless the maps of both are at hand.
func (q *Queue) Move(s Source, from, to graph.NodeID) bool {
	emits := q.resolver.profiles[s.profile]
	for i := range emits {
		if e := &emits[i]; !e.Has(e.Known(from)) || !e.Has(e.Known(to)) {
			return false
		}
	}
	channel := q.resolver.wholes[s.profile] + int32(s.faction)
	q.push(from, channel, -s.strength)
	q.push(to, channel, s.strength)
	q.maps += 2 * len(emits)
	return len(emits) > 0
}
