package influence

import "github.com/kehai-mesh/kehai/pkg/graph"

// HasClearance reports whether a spot is off the edge of the ground, and no wall, solid or excluded
// area is nearer to it in plan than the clearance. Keys open nothing: nobody is to wait in a doorway.
func (w *Walker) HasClearance(at graph.Spot, clearance float64, filter Filter) bool {
	w.begin(filter, clearance)
	if !w.allowed(at.Cell) {
		return false
	}
	centre, radius := at.Pos.XZ(), max(clearance*(1-1e-9), 1e-6*w.level.Metre())
	// The queue of beams serves to visit each cell once.
	w.beams, w.head = w.beams[:0], 0
	w.queueBeam(at.Cell, fullCircle)
	for ; w.head < len(w.beams); w.head++ {
		edges := w.level.Edges(w.beams[w.head].cell)
		for i, e := range edges {
			if !within(e.A.XZ().Sub(centre), edges[after(edges, i)].A.XZ().Sub(centre), radius) {
				continue
			}
			if e.Across == graph.NoCell || !w.allowed(e.Across) {
				return false
			}
			w.queueBeam(e.Across, fullCircle)
		}
	}
	return true
}
