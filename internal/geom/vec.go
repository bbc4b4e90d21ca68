// Package geom holds vectors, boxes, segments and polygons. Y is up, and "in plan" means seen from above.
//
// Products are written float64(a*b) so that no compiler fuses them with a sum: results are the same on every processor.
package geom

import "math"

// A Vec is a point or a direction in mesh axes.
type Vec struct{ X, Y, Z float64 }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v times s.
func (v Vec) Scale(s float64) Vec {
	return Vec{float64(v.X * s), float64(v.Y * s), float64(v.Z * s)}
}

// Dot returns the dot product of v and w.
func (v Vec) Dot(w Vec) float64 {
	return float64(v.X*w.X) + float64(v.Y*w.Y) + float64(v.Z*w.Z)
}

// Cross returns the cross product of v and w.
func (v Vec) Cross(w Vec) Vec {
	return Vec{det(v.Y, v.Z, w.Y, w.Z), det(v.Z, v.X, w.Z, w.X), det(v.X, v.Y, w.X, w.Y)}
}

// Len returns the length of v.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Dist returns the distance from v to w.
func (v Vec) Dist(w Vec) float64 {
	x, y, z := v.X-w.X, v.Y-w.Y, v.Z-w.Z
	return math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z))
}

// DistXZ returns the distance from v to w in plan.
func (v Vec) DistXZ(w Vec) float64 {
	x, z := v.X-w.X, v.Z-w.Z
	return math.Sqrt(float64(x*x) + float64(z*z))
}

// Lerp returns the point a share t of the way from v to w.
func (v Vec) Lerp(w Vec, t float64) Vec {
	return Vec{v.X + float64((w.X-v.X)*t), v.Y + float64((w.Y-v.Y)*t), v.Z + float64((w.Z-v.Z)*t)}
}

// XZ returns v in plan.
func (v Vec) XZ() Vec2 { return Vec2{v.X, v.Z} }

// Turn is twice the signed area of a triangle in plan: positive when c is to the left of a-b.
func Turn(a, b, c Vec) float64 { return det(b.X-a.X, b.Z-a.Z, c.X-a.X, c.Z-a.Z) }

func det(ax, az, bx, bz float64) float64 { return float64(ax*bz) - float64(az*bx) }

// Fix rounds a position to thousandths of a unit.
func Fix(v Vec) [3]int64 { return [3]int64{Thousandths(v.X), Thousandths(v.Y), Thousandths(v.Z)} }

// Unfix undoes Fix.
func Unfix(p [3]int64) Vec {
	return Vec{float64(p[0]) / 1000, float64(p[1]) / 1000, float64(p[2]) / 1000}
}

// Thousandths is Fix for one coordinate. Ties go to the even side, as processors round in one instruction.
func Thousandths(x float64) int64 { return int64(math.RoundToEven(x * 1000)) }
