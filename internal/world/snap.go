package world

import (
	"github.com/kehai-mesh/kehai/internal/reducer"
	"github.com/kehai-mesh/kehai/internal/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// snapGroup is how many slots are snapped together: enough for their cache
// misses to overlap, and few enough for their records to stay in the cache.
const snapGroup = 128

// snap finds the nodes of a block's pending rows, and applies the easy ones: most
// moves don't reach another node, and most of the rest are steps on known ground.
func (b *block) snap(rules *reducer.Rules) {
	if !b.anyPending {
		return
	}
	var (
		movers [snapGroup]int32
		points [snapGroup]graph.Vec
		cells  [snapGroup]graph.CellID
		nodes  [snapGroup]graph.NodeID
	)
	for first := int32(0); first < snapshot.ChunkLen; first += snapGroup {
		n := 0
		for i := first; i < first+snapGroup; i++ {
			was, next := &b.applied[i], &b.next[i]
			switch {
			case b.pending[i] == 0 || b.staged[i] != 0:
			case next.State.Live() && (!was.State.Live() || was.Pos != next.Pos):
				movers[n], points[n], cells[n] = i, next.Vec(), b.cells[i]
				n++
			default:
				next.Node = was.Node
				b.applyIfEasy(i, rules)
			}
		}
		rules.Config.Level.LocateAll(points[:n], rules.Config.Reach, cells[:n], nodes[:n])
		for k, i := range movers[:n] {
			b.cells[i], b.next[i].Node = cells[k], nodes[k]
			b.applyIfEasy(i, rules)
		}
	}
}

func (b *block) applyIfEasy(i int32, rules *reducer.Rules) {
	was, next := &b.applied[i], &b.next[i]
	if !rules.Same(was, next) {
		step, ok := rules.Step(was, next)
		if !ok {
			return
		}
		b.steps = append(b.steps, step)
	}
	b.set(i, next)
	b.pending[i] = 0
	b.easy++
}
