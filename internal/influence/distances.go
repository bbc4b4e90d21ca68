package influence

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Reached lists nodes in ascending order, with the distance to each.
type Reached struct {
	Nodes     []graph.NodeID
	Distances []float32
}

// keep drops the nodes that accept refuses.
func (r *Reached) keep(accept func(graph.NodeID) bool) {
	kept := 0
	for i, n := range r.Nodes {
		if accept(n) {
			r.Nodes[kept], r.Distances[kept] = n, r.Distances[i]
			kept++
		}
	}
	r.Nodes, r.Distances = r.Nodes[:kept], r.Distances[:kept]
}

var unreached = float32(math.Inf(1))

// A distanceSet gathers distances in any order and gives them back sorted by node.
// Its work depends on how many nodes were set, not on the size of the level.
type distanceSet struct {
	distance []float32 // by node; unreached unless set
	members  []uint64  // one bit a node
	used     []uint32  // the words of members that are not zero
}

func newDistanceSet(nodes int) distanceSet {
	return distanceSet{distance: slices.Repeat([]float32{unreached}, nodes), members: make([]uint64, nodes/64+1)}
}

func (s *distanceSet) set(n graph.NodeID, distance float32) {
	s.distance[n] = distance
	word := &s.members[n/64]
	if *word == 0 {
		s.used = append(s.used, uint32(n/64))
	}
	*word |= 1 << (n % 64)
}

// drain replaces out's contents with the set's, and empties the set.
func (s *distanceSet) drain(out *Reached) {
	slices.Sort(s.used)
	nodes, distances := out.Nodes[:0], out.Distances[:0]
	for _, w := range s.used {
		for word := s.members[w]; word != 0; word &= word - 1 {
			n := graph.NodeID(w*64 + uint32(bits.TrailingZeros64(word)))
			nodes, distances = append(nodes, n), append(distances, s.distance[n])
			s.distance[n] = unreached
		}
		s.members[w] = 0
	}
	s.used = s.used[:0]
	out.Nodes, out.Distances = nodes, distances
}
