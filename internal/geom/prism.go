package geom

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
)

// A HalfPlane is the points in plan on one side of a line.
type HalfPlane struct {
	Normal Vec2 // of length 1, pointing out
	Offset float64
}

// Outside returns how far p is outside the half-plane. It is negative inside.
func (h *HalfPlane) Outside(p Vec) float64 { return h.Normal.Dot(p.XZ()) - h.Offset }

// A Prism is an upright convex volume.
type Prism struct {
	Sides  []HalfPlane // anticlockwise
	Bounds Box         // whose heights are the prism's own
}

// maxQuarterSides bounds the sides that stand for a quarter of a circle.
const maxQuarterSides = 256

// NewPrism returns a prism round all points in plan within radius of a rectangle, and no further
// than tolerance outside them. The rectangle has those half sides, and is turned by yaw degrees from
// X towards Z. The caller sets the heights.
func NewPrism(centre, half Vec2, yaw, radius, tolerance float64) Prism {
	quarter := 1
	for ; quarter < maxQuarterSides; quarter += 1 + quarter/8 {
		if _, cos := detmath.Sincos(45 / float64(quarter)); radius/cos-radius <= tolerance {
			break
		}
	}
	sin, cos := detmath.Sincos(math.Mod(math.Mod(yaw, 360)+360, 360))
	p := Prism{Sides: make([]HalfPlane, 4*quarter), Bounds: EmptyBox}
	for i := range quarter {
		var local Vec2
		local.Z, local.X = detmath.Sincos(90 * float64(i) / float64(quarter))
		for turn := range 4 {
			normal := Vec2{cos, sin}.Scale(local.X).Add(Vec2{-sin, cos}.Scale(local.Z))
			reach := half.Dot(Vec2{math.Abs(local.X), math.Abs(local.Z)}) + radius
			p.Sides[turn*quarter+i] = HalfPlane{normal, normal.Dot(centre) + reach}
			local = local.Left()
		}
	}
	for i := range p.Sides {
		p.Bounds.Include(p.Corner(i))
	}
	return p
}

// Corner returns where side i meets the next, at the prism's bottom.
func (p *Prism) Corner(i int) Vec {
	a, b := &p.Sides[i], &p.Sides[(i+1)%len(p.Sides)]
	along := (b.Offset - float64(a.Offset*a.Normal.Dot(b.Normal))) / a.Normal.Cross(b.Normal)
	corner := a.Normal.Scale(a.Offset).Add(a.Normal.Left().Scale(along))
	if p.Bounds.Min.Y > p.Bounds.Max.Y {
		return corner.At(0)
	}
	return corner.At(p.Bounds.Min.Y)
}

// Meets reports whether the segment from a to b touches the prism, once its sides are moved in by inset.
func (p *Prism) Meets(a, b Vec, inset float64) bool {
	enter, leave := 0.0, 1.0
	clip := func(outA, outB float64) bool {
		switch {
		case outA > 0 && outB > 0:
			return false
		case outA > 0:
			enter = max(enter, outA/(outA-outB))
		case outB > 0:
			leave = min(leave, outA/(outA-outB))
		}
		return enter <= leave
	}
	if !clip(a.Y-p.Bounds.Max.Y, b.Y-p.Bounds.Max.Y) || !clip(p.Bounds.Min.Y-a.Y, p.Bounds.Min.Y-b.Y) {
		return false
	}
	for i := range p.Sides {
		if side := &p.Sides[i]; !clip(side.Outside(a)+inset, side.Outside(b)+inset) {
			return false
		}
	}
	return true
}

// Entry returns the share of the way from a to b at which a segment that meets the prism enters it,
// and the normal of that face. The normal is zero if a is inside.
func (p *Prism) Entry(a, b Vec) (share float64, normal Vec) {
	face := func(outA, outB float64, n Vec) {
		if outA >= 0 && outB < outA && outA/(outA-outB) >= share {
			share, normal = outA/(outA-outB), n
		}
	}
	face(a.Y-p.Bounds.Max.Y, b.Y-p.Bounds.Max.Y, Vec{Y: 1})
	face(p.Bounds.Min.Y-a.Y, p.Bounds.Min.Y-b.Y, Vec{Y: -1})
	for i := range p.Sides {
		face(p.Sides[i].Outside(a), p.Sides[i].Outside(b), p.Sides[i].Normal.At(0))
	}
	return min(share, 1), normal
}
