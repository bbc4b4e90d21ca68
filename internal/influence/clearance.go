package influence

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// HasClearance reports whether a node is off the edge of the ground, and no wall, shut
// gate or excluded area is nearer to it in plan than the clearance.
func (w *Walker) HasClearance(n graph.NodeID, clearance float64, g Filter) bool {
	w.begin(g, clearance)
	cells, at := w.level.NodeCells(n), w.level.NodePos(n).XZ()
	if !w.open(cells[0]) || !w.open(cells[1]) {
		return false
	}
	// The queue of beams serves to visit each cell once.
	w.beams, w.head = w.beams[:0], 0
	w.queueBeam(cells[0], fullCircle)
	for ; w.head < len(w.beams) && clearance > 0; w.head++ {
		edges := w.level.Edges(w.beams[w.head].cell)
		for i, e := range edges {
			if !within(e.A.XZ().Sub(at), edges[after(edges, i)].A.XZ().Sub(at), clearance*(1-1e-9)) {
				continue
			}
			if !w.open(e.Across) {
				return false
			}
			w.queueBeam(e.Across, fullCircle)
		}
	}
	return true
}
