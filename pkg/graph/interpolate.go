package graph

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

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
	// ring holds the way from s to the midpoint of each edge, and then to the first again.
	var few [12]spoke
	ring := few[:]
	if n >= len(few) {
		ring = make([]spoke, n+1)
	}
	ring = ring[:n+1]
	x, z, tiny, near := s.Pos.X, s.Pos.Z, float64(1e-7*l.metre), float64(0.01*l.metre)*l.metre
	bx, bz := edges[0].A.X, edges[0].A.Z
	for i := n - 1; i >= 0; i-- {
		e, v := &edges[i], &ring[i]
		v.X, v.Z = e.A.X+float64((bx-e.A.X)*0.5)-x, e.A.Z+float64((bz-e.A.Z)*0.5)-z
		v.length, bx, bz = v.LenSquared(), e.A.X, e.A.Z // squared, until the root is needed
		// A node is within a few centimetres of its edge's midpoint.
		if v.length < near && l.NodePos(e.Node).DistXZ(s.Pos) <= tiny {
			return append(dst, Weight{e.Node, 1})
		}
	}
	ring[n] = ring[0]

	inside, nearest, nearestDist, nearestShare := true, 0, math.Inf(1), 0.0
	for i := range n {
		a, b := &ring[i], &ring[i+1]
		// Only a side of the ring that s is outside, or all but on, can be the nearest that matters.
		if a.sin = a.Cross(b.Vec2); a.sin <= 0 || a.sin*a.sin <= 2*tiny*tiny*(a.length+b.length) {
			q, share := Vec{}.ClosestXZ(a.At(0), b.At(0))
			if dist := q.XZ().LenSquared(); dist < nearestDist {
				nearest, nearestDist, nearestShare = i, dist, share
			}
			inside = inside && a.sin > 0
		}
	}
	if !inside || nearestDist <= tiny*tiny {
		next := nearest + 1
		if next == n {
			next = 0
		}
		return append(dst, Weight{edges[nearest].Node, 1 - nearestShare}, Weight{edges[next].Node, nearestShare})
	}
	for i := range ring {
		ring[i].length = math.Sqrt(ring[i].length)
	}

	// Mean value coordinates, which allow several nodes on one line.
	base, total := len(dst), 0.0
	before := tanHalfAngle(&ring[n-1], &ring[0])
	for i := range edges {
		after := tanHalfAngle(&ring[i], &ring[i+1])
		share := (before + after) / ring[i].length
		dst = append(dst, Weight{edges[i].Node, share})
		total += share
		before = after
	}
	for i := base; i < len(dst); i++ {
		dst[i].Share /= total
	}
	return dst
}

// A spoke is the vector in plan from a spot to the midpoint of an edge.
type spoke struct {
	geom.Vec2
	length float64
	sin    float64 // of the angle to the next spoke, times both lengths
}

// tanHalfAngle takes the angle from a to the next spoke, which is between 0 and 180 degrees.
// Of the two forms it uses the one that does not cancel.
func tanHalfAngle(a, next *spoke) float64 {
	cos, lengths := a.Dot(next.Vec2), float64(a.length*next.length)
	if cos > 0 {
		return a.sin / (lengths + cos)
	}
	return (lengths - cos) / a.sin
}
