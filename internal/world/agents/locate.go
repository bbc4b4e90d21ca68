package agents

import (
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// snapGroup is how many slots are snapped together: enough for their cache
// misses to overlap, and few enough for their records to stay in the cache.
const snapGroup = 256

// snap finds the nodes of a chunk's pending rows, and applies those that need no lookup
// of a map: most moves reach no other node, and most of the rest are between nodes whose maps are cached.
// It lets none into closed, which may be nil.
func (c *chunk) snap(resolver *reducer.Resolver, closed *reducer.Region) {
	if !c.anyPending {
		return
	}
	c.anyPending = false
	var (
		movers [snapGroup]int32
		points [snapGroup]graph.Vec
		cells  [snapGroup]graph.CellID
		nodes  [snapGroup]graph.NodeID
	)
	was := &c.applied
	for first := int32(0); first < column.ChunkLen; first += snapGroup {
		n := 0
		for i := first; i < first+snapGroup; i++ {
			switch next, steady := &c.next[i], c.sources[i].Live(); {
			case c.pending[i] == 0:
			case !steady && c.staged[i] != 0:
				c.anyPending = true
			case !steady && !next.State.Live(), was.IsAt(i, &next.Pos) && (steady || was.Traits[i].State.Live()):
				next.Node = was.Node[i]
				c.applyIfCached(i, resolver, closed)
			default:
				movers[n], points[n], cells[n] = i, next.Vec(), c.cells[i]
				n++
			}
		}
		var inside marks // by index into movers
		resolver.Level().LocateAll(points[:n], resolver.Config.Reach, cells[:n], nodes[:n], func(k int) { inside.set(int32(k), true) })
		marking := inside != marks{} || c.anyInside()
		for k, i := range movers[:n] {
			c.cells[i], c.next[i].Node = cells[k], nodes[k]
			if c.applyIfCached(i, resolver, closed); marking && c.pending[i] == 0 {
				c.inside.set(i, inside.has(int32(k)))
			}
		}
	}
}

func (c *chunk) applyIfCached(i int32, resolver *reducer.Resolver, closed *reducer.Region) {
	source, from, to := c.sources[i], c.applied.Node[i], c.next[i].Node
	if !resolver.ByNode(source) || to == graph.NoNode {
		c.applyIfSame(i, resolver)
		return
	}
	if from != to {
		move, ok := resolver.Move(source, from, to)
		if !ok || closed.HasNode(to) {
			c.anyPending = true
			return
		}
		c.moves = append(c.moves, move)
	}
	c.applied.Move(i, &c.next[i])
	c.pending[i], c.moved = 0, true
	c.snapped++
}

// applyIfSame applies a row that leaves the layers as they are.
func (c *chunk) applyIfSame(i int32, resolver *reducer.Resolver) {
	was, next := c.applied.Record(i), &c.next[i]
	if !resolver.Same(&was, next) {
		c.anyPending = true
		return
	}
	c.set(i, next)
	c.pending[i] = 0
	c.snapped++
}
