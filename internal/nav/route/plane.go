package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A plane fits the field in one cell, for trying paths out cheaply.
type plane struct {
	base   float32 // at the grid's origin
	dx, dz float32 // dx is 0 only if the field is level
	// low and high enclose the rates at the cell's nodes. They are the upper bits of floats, which order
	// as the numbers do, and clamping an integer is quicker.
	low, high uint16
}

const (
	planeBytes = 16
	boundShift = 16
	// maxGradient keeps a plane finite, however thin its cell, and minGradient tells it from a level one.
	maxGradient = 1e24
	minGradient = 1e-24
)

// fitTo fits the values at the nodes of some edges. It finds the gradient by Green's theorem, which is
// exact for a linear field.
func (s *plane) fitTo(edges []graph.Edge, values []float32, origin geom.Vec2) {
	least, most := int32(math.MaxInt32), int32(math.MinInt32)
	for _, v := range values {
		rank := ordered(int32(math.Float32bits(v)))
		least, most = min(least, rank), max(most, rank)
	}
	low, high := math.Float32frombits(uint32(ordered(least))), math.Float32frombits(uint32(ordered(most)))
	bits := func(avoid float32) uint32 { return math.Float32bits(rate32(avoid)) }
	s.base, s.dx, s.dz, s.low, s.high = low, 0, 0, uint16(bits(low)>>boundShift), uint16((bits(high)-1)>>boundShift+1)
	if low == high {
		return
	}

	first := edges[0].A.XZ()
	var corners, flux, b geom.Vec2
	var sum, doubleArea float64
	for i := len(edges) - 1; i >= 0; i-- {
		a, v := edges[i].A.XZ().Sub(first), float64(values[i])
		corners, flux = corners.Add(a), flux.Add(a.Sub(b).Left().Scale(v))
		sum, doubleArea, b = sum+v, doubleArea+a.Cross(b), a
	}
	if doubleArea > 0 && high > minRate-1 {
		gradient := flux.Scale(2 / doubleArea)
		s.dx, s.dz = float32(geom.Clamp(gradient.X, -maxGradient, maxGradient)), float32(geom.Clamp(gradient.Z, -maxGradient, maxGradient))
	}
	if s.dx == 0 {
		s.dx = minGradient
	}
	share := 1 / float64(len(edges))
	centre := first.Sub(origin).Add(corners.Scale(share))
	s.base = float32(float64(sum*share) - centre.Dot(geom.Vec2{X: float64(s.dx), Z: float64(s.dz)}))
}

// ordered turns a float's bits into an integer that orders as the float does, and back. Comparing those is quicker.
func ordered(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

// isLevel reports whether the field is base all over the cell.
func (s *plane) isLevel() bool { return s.dx == 0 }

func (s *plane) lowRate() float32 { return math.Float32frombits(uint32(s.low) << boundShift) }

func (s *plane) highRate() float32 { return math.Float32frombits(uint32(s.high) << boundShift) }

// rateAt returns the rate at a point that is measured from the grid's origin, without a branch.
func (s *plane) rateAt(x, z float32) float32 {
	bits := int32(math.Float32bits(1 + s.base + float32(s.dx*x) + float32(s.dz*z)))
	return math.Float32frombits(uint32(min(max(bits, int32(s.low)<<boundShift), int32(s.high)<<boundShift)))
}
