package graph

import "math"

// A Weight is one node's share in a value interpolated at a spot.
type Weight struct {
	Node  NodeID
	Share float64
}

// AppendWeights appends the shares that the nodes of s's cell have in a value at s. No share is
// negative and together they make 1. At a node, that node has it all. Within the ring of nodes,
// a field that is linear in plan comes out exactly; in the cell's corners, outside the ring,
// the value is that of the nearest point on the ring.
func (l *Level) AppendWeights(dst []Weight, s Spot) []Weight {
	edges := l.Edges(s.Cell)
	n := len(edges)
	// ring returns the way from s to the midpoint of edge i.
	ring := func(i int) Vec {
		v := edges[i%n].A.Lerp(edgeEnd(edges, i%n), 0.5).Sub(s.Pos)
		return Vec{X: v.X, Z: v.Z}
	}
	tiny := 1e-7 * l.metre
	inside, nearest, nearestDist, nearestShare := true, 0, math.Inf(1), 0.0
	for i, e := range edges {
		if l.nodePos[e.Node].DistXZ(s.Pos) <= tiny {
			return append(dst, Weight{e.Node, 1})
		}
		a, b := ring(i), ring(i+1)
		inside = inside && det(a.X, a.Z, b.X, b.Z) > 0
		if q, share := closestOnSegment(a, b, Vec{}); q.Len() < nearestDist {
			nearest, nearestDist, nearestShare = i, q.Len(), share
		}
	}
	if !inside || nearestDist <= tiny {
		return append(dst, Weight{edges[nearest].Node, 1 - nearestShare}, Weight{edges[(nearest+1)%n].Node, nearestShare})
	}

	// Mean value coordinates, which allow several nodes on one line.
	base, total := len(dst), 0.0
	before := tanHalfAngle(ring(n-1), ring(0))
	for i, e := range edges {
		after := tanHalfAngle(ring(i), ring(i+1))
		share := (before + after) / ring(i).Len()
		dst = append(dst, Weight{e.Node, share})
		total += share
		before = after
	}
	for i := base; i < len(dst); i++ {
		dst[i].Share /= total
	}
	return dst
}

// tanHalfAngle takes the angle from a to b, which is between 0 and 180 degrees. Of the two forms
// it uses the one that does not cancel.
func tanHalfAngle(a, b Vec) float64 {
	sin, cos, lengths := det(a.X, a.Z, b.X, b.Z), a.Dot(b), float64(a.Len()*b.Len())
	if cos > 0 {
		return sin / (lengths + cos)
	}
	return (lengths - cos) / sin
}
