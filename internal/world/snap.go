package world

import (
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// snapGroup is how many slots are snapped together: enough for their cache
// misses to overlap, and few enough for their records to stay in the cache.
const snapGroup = 256

// snap finds the nodes of a block's pending rows, and applies the easy ones: most
// moves don't reach another node, and most of the rest are steps on known ground.
func (b *block) snap(rules *reducer.Rules) {
	if !b.anyPending {
		return
	}
	b.anyPending = false
	var (
		movers [snapGroup]int32
		points [snapGroup]graph.Vec
		cells  [snapGroup]graph.CellID
		nodes  [snapGroup]graph.NodeID
	)
	was := &b.applied
	for first := int32(0); first < column.ChunkLen; first += snapGroup {
		n := 0
		for i := first; i < first+snapGroup; i++ {
			switch next, steady := &b.next[i], b.gaits[i].Live(); {
			case b.pending[i] == 0:
			case !steady && b.staged[i] != 0:
				b.anyPending = true
			case !steady && !next.State.Live(), was.IsAt(i, &next.Pos) && (steady || was.Traits[i].State.Live()):
				next.Node = was.Node[i]
				b.applyIfEasy(i, rules)
			default:
				movers[n], points[n], cells[n] = i, next.Vec(), b.cells[i]
				n++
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
	gait, from, to := b.gaits[i], b.applied.Node[i], b.next[i].Node
	if !rules.ByNode(gait) || to == graph.NoNode {
		b.applyIfSame(i, rules)
		return
	}
	if from != to {
		step, ok := rules.Step(gait, from, to)
		if !ok {
			b.anyPending = true
			return
		}
		b.steps = append(b.steps, step)
	}
	b.applied.Move(i, &b.next[i])
	b.pending[i], b.moved = 0, true
	b.easy++
}

// applyIfSame applies a row that leaves the layers as they are.
func (b *block) applyIfSame(i int32, rules *reducer.Rules) {
	was, next := b.applied.Record(i), &b.next[i]
	if !rules.Same(&was, next) {
		b.anyPending = true
		return
	}
	b.set(i, next)
	b.pending[i] = 0
	b.easy++
}
