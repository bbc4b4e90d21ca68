package snapshot

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ChangedNodes returns, in ascending order, ids that include all those whose place or openness differs
// between two Levels of one base.
func ChangedNodes(old, level *graph.Level) (nodes []graph.NodeID) {
	for _, c := range level.AppendChangedCells(nil, old) {
		for _, l := range [...]*graph.Level{old, level} {
			if int(c) < l.NumCells() {
				for _, edge := range l.Edges(c) {
					nodes = append(nodes, edge.Node)
				}
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
