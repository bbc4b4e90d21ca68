package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// A slope is the plane that fits the field in one cell, for trying paths out cheaply.
type slope struct {
	x, z      float32 // the cell's centre, from the grid's origin
	value     float32 // there
	dx, dz    float32
	low, high float32 // among the cell's nodes
}

// steepest keeps a slope finite, however thin its cell.
const steepest = 1e24

// fitSlope finds the gradient by Green's theorem, which is exact for a linear field.
func fitSlope(edges []graph.Edge, avoid []float32, origin point) slope {
	first := plan(edges[0].A)
	low, high := avoid[edges[0].Node], avoid[edges[0].Node]
	var corners, flux, b point
	var sum, doubleArea float64
	for i := len(edges) - 1; i >= 0; i-- {
		a, v := plan(edges[i].A).sub(first), avoid[edges[i].Node]
		corners, flux = corners.add(a), flux.add(a.sub(b).left().scale(float64(v)))
		sum, doubleArea = sum+float64(v), doubleArea+a.cross(b)
		low, high = min(low, v), max(high, v)
		b = a
	}
	share := 1 / float64(len(edges))
	centre := first.sub(origin).add(corners.scale(share))
	s := slope{x: float32(centre.x), z: float32(centre.z), value: float32(sum * share), low: low, high: high}
	if low < high && doubleArea > 0 && high > leastRate-1 {
		gradient := flux.scale(2 / doubleArea)
		s.dx, s.dz = float32(clamp(gradient.x, -steepest, steepest)), float32(clamp(gradient.z, -steepest, steepest))
	}
	return s
}

// at returns the field at p, which is measured from the grid's origin.
func (s *slope) at(p point) float64 {
	v := s.value + s.dx*(float32(p.x)-s.x) + s.dz*(float32(p.z)-s.z)
	return float64(min(max(v, s.low), s.high)) // not clamp, whose branches would be a coin toss
}
