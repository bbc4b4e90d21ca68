package snapshot

import (
	"iter"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ChangedNodes yields, in any order and perhaps more than once, ids that include all those whose
// place or openness differs between two Levels of one base.
func ChangedNodes(old, level *graph.Level) iter.Seq[graph.NodeID] {
	return func(yield func(graph.NodeID) bool) {
		for _, c := range level.AppendChangedCells(nil, old) {
			for _, l := range [...]*graph.Level{old, level} {
				if int(c) >= l.NumCells() {
					continue
				}
				for _, edge := range l.Edges(c) {
					if !yield(edge.Node) {
						return
					}
				}
			}
		}
	}
}
