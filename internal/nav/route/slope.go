package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A slope is the plane that fits the field in one cell, for trying paths out cheaply.
type slope struct {
	base, dx, dz float32 // at the grid's origin
	low, high    float32 // among the cell's nodes
	// cheapest and dearest are the bits of their rates. Those of a positive float order as it
	// does, and clamping an integer is quicker.
	cheapest, dearest int32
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
	bits := func(avoid float32) int32 { return int32(math.Float32bits(float32(rate(float64(avoid))))) }
	s := slope{low: low, high: high, cheapest: bits(low), dearest: bits(high)}
	if low < high && doubleArea > 0 && high > leastRate-1 {
		gradient := flux.scale(2 / doubleArea)
		s.dx, s.dz = float32(clamp(gradient.x, -steepest, steepest)), float32(clamp(gradient.z, -steepest, steepest))
	}
	centre := first.sub(origin).add(corners.scale(share))
	s.base = float32(float64(sum*share) - centre.dot(point{float64(s.dx), float64(s.dz)}))
	return s
}

// at returns the field at p, which is measured from the grid's origin.
func (s *slope) at(p point) float64 {
	return clamp(float64(s.base+float32(s.dx*float32(p.x))+float32(s.dz*float32(p.z))), float64(s.low), float64(s.high))
}

// rateAt returns the rate there, without a branch.
func (s *slope) rateAt(x, z float32) float32 {
	bits := int32(math.Float32bits(1 + s.base + float32(s.dx*x) + float32(s.dz*z)))
	return math.Float32frombits(uint32(min(max(bits, s.cheapest), s.dearest)))
}
