package influence

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxPushes bounds the walls that StepClear steps back from. A square corner takes two.
const maxPushes = 5

// HasClearance reports whether a spot is off the edge of the ground, and no wall, solid or excluded
// area is nearer to it in plan than the clearance. Keys open nothing: nobody is to wait in a doorway.
func (w *Walker) HasClearance(at graph.Spot, clearance float64, filter Filter) bool {
	w.begin(filter, clearance)
	if !w.allowed(at.Cell) {
		return false
	}
	_, _, found := w.wallWithin(at, clearance)
	return !found
}

// StepClear returns a spot that has the clearance, by stepping straight back from the walls that are
// too near. It reports false if there is no room.
func (w *Walker) StepClear(at graph.Spot, clearance float64, filter Filter) (graph.Spot, bool) {
	w.begin(filter, clearance)
	var last geom.Vec2
	for pushes, ok := 0, true; ok && w.allowed(at.Cell); pushes++ {
		away, gap, found := w.wallWithin(at, clearance)
		if !found {
			return at, true
		}
		if pushes == maxPushes || away.Dot(last) < -0.9 {
			break
		}
		// A millimetre more survives the rounding of an agent's position.
		at, ok = w.level.Ray(at, at.Pos.Add(away.Scale(clearance-gap+float64(0.001*w.level.Metre())).At(0)), 0)
		last = away
	}
	return at, false
}

// wallWithin finds the nearest wall, if one is within the clearance. It gives the direction from it, and how far it is.
func (w *Walker) wallWithin(at graph.Spot, clearance float64) (away geom.Vec2, gap float64, found bool) {
	tiny := float64(1e-6 * w.level.Metre())
	centre, radius := at.Pos.XZ(), max(clearance*(1-1e-9), tiny)
	// The queue of beams serves to visit each cell once.
	w.beams, w.head = w.beams[:0], 0
	w.queueBeam(at.Cell, fullCircle)
	for ; w.head < len(w.beams); w.head++ {
		edges := w.level.Edges(w.beams[w.head].cell)
		for i, e := range edges {
			a, b := e.A.XZ().Sub(centre), edges[after(edges, i)].A.XZ().Sub(centre)
			if !within(a, b, radius) {
				continue
			}
			if e.Across != graph.NoCell && w.allowed(e.Across) {
				w.queueBeam(e.Across, fullCircle)
				continue
			}
			nearest := geom.Vec2{}.Closest(a, b)
			if gap, found = nearest.Len(), true; gap <= tiny {
				return b.Sub(a).Left().Scale(1 / a.Dist(b)), gap, true
			}
			away, radius = nearest.Scale(-1/gap), gap
		}
	}
	return away, gap, found
}
