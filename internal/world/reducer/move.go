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

// A Move is the commonest change: an agent goes from one node to another, whose
// maps, like the first one's, are at hand.
type Move struct {
	from, to graph.NodeID
	Source
}

// Move reports whether a move between two nodes, of a source that goes ByNode, is a
// Move. Like Same, it reads little memory and may be called from several goroutines.
func (r *Resolver) Move(s Source, from, to graph.NodeID) (Move, bool) {
	emits := r.profiles[s.profile]
	for i := range emits {
		if e := &emits[i]; !e.Has(e.Known(from)) || !e.Has(e.Known(to)) {
			return Move{}, false
		}
	}
	return Move{from, to, s}, len(emits) > 0
}

// Apply makes a move that Resolver.Move returned on the present ground, at the next Reduce.
func (r *Reducer) Apply(move Move) {
	emits := r.resolver.profiles[move.profile]
	r.hits += 2 * len(emits)
	for i := range emits {
		e := &emits[i]
		q := r.layers[e.firstLayer+int(move.faction)].queue(e.View)
		q.deltas = append(q.deltas, delta{move.from, -move.strength}, delta{move.to, move.strength})
	}
}
