package viewer

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// weldCorners merges the corners at which cells meet, so that the ground is drawn
// with no cracks and heat has one value there. It goes by which edges are joined,
// never by position, so heat cannot show through a thin wall or a floor.
// cornerOf gives the starting corner of each edge of each cell, in order.
func weldCorners(level *graph.Level) (corners []graph.Vec, cornerOf []uint32) {
	const none = math.MaxUint32
	var starts unionfind.Forest[uint32] // of the edges

	// The two sides of a joined edge run opposite ways.
	firstSide := make([][2]uint32, level.NumNodes())
	for n := range firstSide {
		firstSide[n][0] = none
	}
	for c := range graph.CellID(level.NumCells()) {
		edges, base := level.Edges(c), uint32(len(starts))
		starts.Add(len(edges))
		for i, e := range edges {
			start, end := base+uint32(i), base+uint32((i+1)%len(edges))
			if other := firstSide[e.Node]; other[0] == none {
				firstSide[e.Node] = [2]uint32{start, end}
			} else {
				starts.Join(start, other[1])
				starts.Join(end, other[0])
			}
		}
	}

	var counts []float64
	for c := range graph.CellID(level.NumCells()) {
		for _, e := range level.Edges(c) {
			i, corner := uint32(len(cornerOf)), uint32(len(corners))
			if first := starts.Root(i); first == i {
				corners, counts = append(corners, e.A), append(counts, 0)
			} else {
				corner = cornerOf[first]
			}
			counts[corner]++
			corners[corner] = corners[corner].Lerp(e.A, 1/counts[corner])
			cornerOf = append(cornerOf, corner)
		}
	}
	return corners, cornerOf
}
