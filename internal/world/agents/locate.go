package agents

import (
	"math/bits"
	"sync"

	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// snapGroup is how many slots are snapped together: enough for their cache
// misses to overlap, and few enough for their records to stay in the cache.
const snapGroup = 256

// A snapper is the memory in which one core snaps a chunk.
type snapper struct {
	*chunk
	resolver *reducer.Resolver
	queue    *reducer.Queue
	closed   *reducer.Region

	// The rows that are being located. Those that go ByNode have a bit in byNode, by slot.
	slots  [snapGroup]int32
	points [snapGroup]graph.Vec
	hints  [snapGroup]graph.CellID
	nodes  [snapGroup]graph.NodeID
	byNode marks
	others [snapGroup]uint8 // indexes of those that do more than move at one node
}

var snappers = sync.Pool{New: func() any { return new(snapper) }}

// snap finds the nodes of some of a chunk's pending rows, and applies those that need no lookup
// of a map: most moves reach no other node, and most of the rest are between nodes whose maps are cached.
// It lets none into closed, which may be nil.
func (c *chunk) snap(which *marks, resolver *reducer.Resolver, queue *reducer.Queue, closed *reducer.Region) {
	rows := c.pending.count()
	if rows == 0 {
		return
	}
	s := snappers.Get().(*snapper)
	s.chunk, s.resolver, s.queue, s.closed = c, resolver, queue, closed
	n := 0
	for k, word := range which {
		if n+bits.OnesCount64(word) > snapGroup {
			s.locate(n)
			n = 0
		}
		n = s.gather(n, int32(k*64), word)
	}
	s.locate(n)
	if applied := rows - c.pending.count(); applied > 0 {
		c.snapped, c.moved = c.snapped+applied, true
	}
	s.chunk, s.resolver, s.queue, s.closed = nil, nil, nil, nil
	snappers.Put(s)
}

// gather adds to the n rows that are to be located those of one word of marks that have moved.
func (s *snapper) gather(n int, first int32, word uint64) int {
	records := s.next
	sources, cells, xs := s.sources[:len(records)], s.cells[:len(records)], s.applied.X[:len(records)]
	byNode := word
	for ; word != 0; word &= word - 1 {
		i := first + int32(bits.TrailingZeros64(word))
		next := &records[i]
		if plain := s.resolver.ByNode(sources[i]); !plain || xs[i] == next.Pos[0] {
			if !plain {
				byNode &^= word & -word
			}
			if !s.hasMoved(i) {
				continue
			}
		}
		k := uint8(n)
		p := &s.points[k]
		p.X, p.Y, p.Z = float64(next.Pos[0])/1000, float64(next.Pos[1])/1000, float64(next.Pos[2])/1000
		s.slots[k], s.hints[k] = i, cells[i]
		n++
	}
	*s.byNode.word(first) = byNode
	return n
}

// hasMoved reports whether a row must be located. If it needs no place, it is applied if it can be.
func (s *snapper) hasMoved(i int32) bool {
	switch next, was, steady := &s.next[i], &s.applied, s.sources[i].Live(); {
	case !steady && s.staged.has(i):
	case !steady && !next.State.Live(), was.IsAt(i, &next.Pos) && (steady || was.Traits[i].State.Live()):
		next.Node = was.Node[i]
		s.applyIfCached(i)
	default:
		return true
	}
	return false
}

// locate snaps the rows that have been gathered, and applies what it can.
func (s *snapper) locate(n int) {
	c, was := s.chunk, &s.applied
	var inside marks // by index into slots
	s.resolver.Level().LocateAll(s.points[:n], s.resolver.Config.Reach, s.hints[:n], s.nodes[:n], func(k int) { inside.set(int32(k), true) })
	// Which rows reach another node is a coin toss, so they are listed without a branch.
	records, others := c.next, 0
	cells, nodes := c.cells[:len(records)], was.Node[:len(records)]
	for k, i := range s.slots[:n] {
		node := s.nodes[k]
		cells[i], records[i].Node, s.others[uint8(others)] = s.hints[k], node, uint8(k)
		differs := uint64(node^nodes[i]) | (uint64(node)+1)>>32 | ^*s.byNode.word(i)>>(i&63)&1 // NoNode is all ones
		others += int(-differs >> 63)
	}
	var kept marks // from the copying below
	for _, k := range s.others[:others] {
		i, to := s.slots[k], s.nodes[k]
		if !s.byNode.has(i) || to == graph.NoNode {
			s.applyIfCached(i)
		} else if !s.closed.HasNode(to) && s.queue.Move(c.sources[i], nodes[i], to) {
			continue
		}
		kept.set(i, true)
	}
	s.move(s.slots[:n], &kept)
	if inside != (marks{}) || c.anyInside() {
		for k, i := range s.slots[:n] {
			if !c.pending.has(i) {
				c.inside.set(i, inside.has(int32(k)))
			}
		}
	}
}

// move applies the poses of some slots, which ascend, but for those that are kept.
func (s *snapper) move(slots []int32, kept *marks) {
	for len(slots) > 0 {
		// As a rule they are one run.
		first, n := slots[0], len(slots)
		if slots[n-1]-first != int32(n-1) || *kept != (marks{}) {
			for n = 0; n < len(slots) && slots[n] == first+int32(n) && !kept.has(slots[n]); {
				n++
			}
		}
		s.applied.MoveRun(first, s.next[first:][:n])
		s.pending.dropRun(first, first+int32(n))
		slots = slots[max(n, 1):]
	}
}

func (s *snapper) applyIfCached(i int32) {
	c := s.chunk
	source, from, to := c.sources[i], c.applied.Node[i], c.next[i].Node
	switch {
	case !s.resolver.ByNode(source) || to == graph.NoNode:
		if was := c.applied.Record(i); !s.resolver.Same(&was, &c.next[i]) {
			return
		}
		c.set(i, &c.next[i])
	case from == to || !s.closed.HasNode(to) && s.queue.Move(source, from, to):
		c.applied.Move(i, &c.next[i])
	default:
		return
	}
	c.pending.drop(i)
}
