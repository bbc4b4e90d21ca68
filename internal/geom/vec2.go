package geom

import "math"

// A Vec2 is a point or a direction in plan.
type Vec2 struct{ X, Z float64 }

// At returns p at a height.
func (p Vec2) At(y float64) Vec { return Vec{p.X, y, p.Z} }

// Add returns p + q.
func (p Vec2) Add(q Vec2) Vec2 { return Vec2{p.X + q.X, p.Z + q.Z} }

// Sub returns p - q.
func (p Vec2) Sub(q Vec2) Vec2 { return Vec2{p.X - q.X, p.Z - q.Z} }

// Scale returns p times s.
func (p Vec2) Scale(s float64) Vec2 { return Vec2{float64(p.X * s), float64(p.Z * s)} }

// Dot returns the dot product of p and q.
func (p Vec2) Dot(q Vec2) float64 { return float64(p.X*q.X) + float64(p.Z*q.Z) }

// Cross is positive when q points to the left of p.
func (p Vec2) Cross(q Vec2) float64 { return float64(p.X*q.Z) - float64(p.Z*q.X) }

// Left returns p turned a quarter to the left.
func (p Vec2) Left() Vec2 { return Vec2{-p.Z, p.X} }

// Len returns the length of p.
func (p Vec2) Len() float64 { return math.Sqrt(float64(p.X*p.X) + float64(p.Z*p.Z)) }

// Unit returns p at length 1, or zero if it has no direction.
func (p Vec2) Unit() Vec2 {
	if length := p.Len(); length > 0 {
		return p.Scale(1 / length)
	}
	return Vec2{}
}

// LenSquared returns the square of the length of p.
func (p Vec2) LenSquared() float64 { return float64(p.X*p.X) + float64(p.Z*p.Z) }

// Dist returns the distance from p to q.
func (p Vec2) Dist(q Vec2) float64 { return p.Sub(q).Len() }

// Lerp returns the point a share t of the way from p to q.
func (p Vec2) Lerp(q Vec2, t float64) Vec2 {
	return Vec2{p.X + float64((q.X-p.X)*t), p.Z + float64((q.Z-p.Z)*t)}
}

// Within reports whether q is within d of p.
func (p Vec2) Within(q Vec2, d float64) bool {
	x, z := p.X-q.X, p.Z-q.Z
	return float64(x*x)+float64(z*z) <= d*d
}

// Project returns how far from a to b, between 0 and 1, that segment comes closest to p.
func (p Vec2) Project(a, b Vec2) float64 {
	x, z := b.X-a.X, b.Z-a.Z // written out, so that the function is inlined
	return Clamp((float64((p.X-a.X)*x)+float64((p.Z-a.Z)*z))/(float64(x*x)+float64(z*z)), 0, 1)
}

// Closest returns the point of the segment from a to b that is closest to p.
func (p Vec2) Closest(a, b Vec2) Vec2 { return a.Lerp(b, p.Project(a, b)) }

// Clamp is cheaper than min and max, which must mind NaN and signed zeros. NaN becomes lo.
func Clamp(v, lo, hi float64) float64 {
	if v > hi {
		return hi
	}
	if v > lo {
		return v
	}
	return lo
}
