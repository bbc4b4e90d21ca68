package viewer

import (
	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A welding is some cells' nodes and corners, each once.
type welding struct {
	nodes   []graph.NodeID
	corners []graph.Vec
	// For each edge of each cell in order, these index its node and its starting corner.
	nodeOf, cornerOf []uint32
}

// weld merges the corners at which cells meet, so that the ground is drawn
// with no cracks and heat has one value there. It goes by which edges are joined,
// never by position, so heat cannot show through a thin wall or a floor.
func weld(level *graph.Level, cells []graph.CellID) (w welding) {
	var starts unionfind.Forest[uint32] // of the edges

	// The two sides of a joined edge run opposite ways.
	type side struct{ node, start, end uint32 }
	firstSide := make(map[graph.NodeID]side, 3*len(cells))
	for _, c := range cells {
		edges, base := level.Edges(c), uint32(len(starts))
		starts.Add(len(edges))
		for i, e := range edges {
			start, end := base+uint32(i), base+uint32((i+1)%len(edges))
			first, joined := firstSide[e.Node]
			if joined {
				starts.Join(start, first.end)
				starts.Join(end, first.start)
			} else {
				first = side{uint32(len(w.nodes)), start, end}
				firstSide[e.Node], w.nodes = first, append(w.nodes, e.Node)
			}
			w.nodeOf = append(w.nodeOf, first.node)
		}
	}

	var counts []float64
	for _, c := range cells {
		for _, e := range level.Edges(c) {
			i, corner := uint32(len(w.cornerOf)), uint32(len(w.corners))
			if first := starts.Root(i); first == i {
				w.corners, counts = append(w.corners, e.A), append(counts, 0)
			} else {
				corner = w.cornerOf[first]
			}
			counts[corner]++
			w.corners[corner] = w.corners[corner].Lerp(e.A, 1/counts[corner])
			w.cornerOf = append(w.cornerOf, corner)
		}
	}
	return w
}
