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

	slots  [snapGroup]int32
	points [snapGroup]graph.Vec
	hints  [snapGroup]graph.CellID
	nodes  [snapGroup]graph.NodeID
}

var snappers = sync.Pool{New: func() any { return new(snapper) }}

// snap finds the nodes of a chunk's pending rows, and applies those that need no lookup
// of a map: most moves reach no other node, and most of the rest are between nodes whose maps are cached.
// It lets none into closed, which may be nil.
func (c *chunk) snap(resolver *reducer.Resolver, queue *reducer.Queue, closed *reducer.Region) {
	rows := c.pending.count()
	if rows == 0 {
		return
	}
	s := snappers.Get().(*snapper)
	s.chunk, s.resolver, s.queue, s.closed = c, resolver, queue, closed
	n := 0
	for k, word := range &c.pending.marks {
		if n+bits.OnesCount64(word) > snapGroup {
			s.locate(n)
			n = 0
		}
		n = s.gather(n, int32(k*64), word)
	}
	s.locate(n)
	c.snapped = rows - c.pending.count()
	c.moved = c.moved || c.snapped > 0
	s.chunk, s.resolver, s.queue, s.closed = nil, nil, nil, nil
	snappers.Put(s)
}

// gather adds to the n rows that are to be located those of one word of marks that have moved.
func (s *snapper) gather(n int, first int32, word uint64) int {
	c, was := s.chunk, &s.applied
	for ; word != 0; word &= word - 1 {
		i := first + int32(bits.TrailingZeros64(word))
		switch next, steady := &c.next[i], c.sources[i].Live(); {
		case !steady && c.staged.has(i):
		case !steady && !next.State.Live(), was.IsAt(i, &next.Pos) && (steady || was.Traits[i].State.Live()):
			next.Node = was.Node[i]
			s.applyIfCached(i)
		default:
			k, p := n%snapGroup, &s.points[n%snapGroup]
			p.X, p.Y, p.Z = float64(next.Pos[0])/1000, float64(next.Pos[1])/1000, float64(next.Pos[2])/1000
			s.slots[k], s.hints[k] = i, c.cells[i]
			n++
		}
	}
	return n
}

// locate snaps the rows that have been gathered, and applies what it can.
func (s *snapper) locate(n int) {
	c, was := s.chunk, &s.applied
	var inside marks // by index into slots
	s.resolver.Level().LocateAll(s.points[:n], s.resolver.Config.Reach, s.hints[:n], s.nodes[:n], func(k int) { inside.set(int32(k), true) })
	for k, i := range s.slots[:n] {
		next, node := &c.next[i], s.nodes[k]
		c.cells[i], next.Node = s.hints[k], node
		if node != was.Node[i] || node == graph.NoNode || !s.resolver.ByNode(c.sources[i]) {
			s.applyIfCached(i)
			continue
		}
		was.Move(i, next)
		c.pending.drop(i)
	}
	if inside != (marks{}) || c.anyInside() {
		for k, i := range s.slots[:n] {
			if !c.pending.has(i) {
				c.inside.set(i, inside.has(int32(k)))
			}
		}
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
