// Package bodyfit checks a navmesh against the triangles that it was baked from, slowly and without voxels.
package bodyfit

import (
	"iter"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Body is an upright cylinder that steps over whatever is no higher than its climb.
type Body struct {
	Radius, Height, Climb float64
	Voxel                 float64 // how far from its axis its feet may find ground
}

// Try stands the body on the geometry at a point of the navmesh. It returns how far, in plan, any
// triangle reaches into it, and whether there is anything to stand on.
func (b Body) Try(level *graph.Level, p geom.Vec) (cut float64, supported bool) {
	near := level.AppendTrianglesIn(nil, geom.BoxOf(p).Grown(max(b.Radius, b.Voxel), b.Height+b.Climb))
	// distance is in plan, to the geometry between two heights.
	distance := func(low, high float64) float64 {
		least := math.Inf(1)
		for _, id := range near {
			_, part := geom.Split(level.Geometry()[id][:], 0, func(v geom.Vec) float64 { return v.Y - low })
			_, part = geom.Split(part, 0, func(v geom.Vec) float64 { return high - v.Y })
			least = min(least, distanceInPlan(part, p))
		}
		return least
	}
	slack := b.Voxel / 2 // for the navmesh's own height
	return max(0, b.Radius-distance(p.Y+b.Climb+slack, p.Y+b.Height-slack)), distance(p.Y-b.Climb, p.Y+b.Climb) <= b.Voxel
}

func distanceInPlan(outline []geom.Vec, p geom.Vec) float64 {
	distance, left, right := math.Inf(1), false, false
	for i, a := range outline {
		_, b := geom.Neighbours(outline, i)
		distance = min(distance, p.XZ().Dist(p.XZ().Closest(a.XZ(), b.XZ())))
		turn := geom.Turn(a, b, p)
		left, right = left || turn > 0, right || turn < 0
	}
	if left != right && math.Abs(geom.AreaXZ(outline)) > 1e-9 {
		return 0
	}
	return distance
}

// Crossings yields points of a cell's ground, at most a step apart, from its middle to each of its portals.
func Crossings(level *graph.Level, cell graph.CellID, step float64) iter.Seq[geom.Vec] {
	return func(yield func(geom.Vec) bool) {
		edges := level.Edges(cell)
		var middle geom.Vec
		for _, e := range edges {
			middle = middle.Add(e.A.Scale(1 / float64(len(edges))))
		}
		for _, e := range edges {
			portal := level.NodePos(e.Node)
			for i, count := 0.0, math.Ceil(middle.DistXZ(portal)/step); i <= count && e.Across != graph.NoCell; i++ {
				p := middle.Lerp(portal, i/max(1, count))
				if p.Y = level.Height(cell, p.X, p.Z); !yield(p) {
					return
				}
			}
		}
	}
}
