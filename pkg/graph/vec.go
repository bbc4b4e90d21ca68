package graph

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
func (v Vec) DistXZ(w Vec) float64 { return math.Sqrt(norm2(v.X-w.X, v.Z-w.Z)) }

// Lerp returns the point a share t of the way from v to w.
func (v Vec) Lerp(w Vec, t float64) Vec {
	return Vec{v.X + float64((w.X-v.X)*t), v.Y + float64((w.Y-v.Y)*t), v.Z + float64((w.Z-v.Z)*t)}
}

// maxCoordinate bounds every coordinate of a level. Within it a float64 resolves a ten-millionth
// of a unit.
const maxCoordinate = 1e9

// inRange reports whether v could be part of a level. It is false for NaN.
func (v Vec) inRange() bool {
	return math.Abs(v.X) <= maxCoordinate && math.Abs(v.Y) <= maxCoordinate && math.Abs(v.Z) <= maxCoordinate
}

// det is positive when (bx, bz) points to the left of (ax, az).
func det(ax, az, bx, bz float64) float64 { return float64(ax*bz) - float64(az*bx) }

func dot2(ax, az, bx, bz float64) float64 { return float64(ax*bx) + float64(az*bz) }

func norm2(x, z float64) float64 { return float64(x*x) + float64(z*z) }

// turn is twice the signed area of a triangle in plan: positive when c is to the left of a-b.
func turn(a, b, c Vec) float64 { return det(b.X-a.X, b.Z-a.Z, c.X-a.X, c.Z-a.Z) }

// A Box is an axis-aligned volume that includes its faces.
type Box struct{ Min, Max Vec }

// emptyBox contains nothing, and adds nothing to a union.
var emptyBox = Box{
	Min: Vec{math.Inf(1), math.Inf(1), math.Inf(1)},
	Max: Vec{math.Inf(-1), math.Inf(-1), math.Inf(-1)},
}

// Overlaps reports whether b and c share a point.
func (b Box) Overlaps(c Box) bool {
	return b.Min.X <= c.Max.X && c.Min.X <= b.Max.X &&
		b.Min.Z <= c.Max.Z && c.Min.Z <= b.Max.Z &&
		b.Min.Y <= c.Max.Y && c.Min.Y <= b.Max.Y
}

// Meets reports whether the segment between two points touches the box.
func (b Box) Meets(p, q Vec) bool {
	_, _, meets := b.clip(p, q)
	return meets
}

// clip returns the shares of the way from p to q between which the segment is in the box.
func (b Box) clip(p, q Vec) (enter, leave float64, meets bool) {
	enter, leave = 0, 1
	clip := func(from, to, low, high float64) bool {
		if max(from, to) < low || min(from, to) > high {
			return false
		}
		if from != to {
			t0, t1 := (low-from)/(to-from), (high-from)/(to-from)
			enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
		}
		return enter <= leave
	}
	meets = clip(p.X, q.X, b.Min.X, b.Max.X) && clip(p.Z, q.Z, b.Min.Z, b.Max.Z) && clip(p.Y, q.Y, b.Min.Y, b.Max.Y)
	return enter, leave, meets
}

func (b *Box) include(p Vec) {
	b.Min = Vec{min(b.Min.X, p.X), min(b.Min.Y, p.Y), min(b.Min.Z, p.Z)}
	b.Max = Vec{max(b.Max.X, p.X), max(b.Max.Y, p.Y), max(b.Max.Z, p.Z)}
}

func (b *Box) merge(c *Box) {
	b.Min = Vec{min(b.Min.X, c.Min.X), min(b.Min.Y, c.Min.Y), min(b.Min.Z, c.Min.Z)}
	b.Max = Vec{max(b.Max.X, c.Max.X), max(b.Max.Y, c.Max.Y), max(b.Max.Z, c.Max.Z)}
}

// grown returns b with room added in plan and in height.
func (b Box) grown(side, vertical float64) Box {
	room := Vec{side, vertical, side}
	return Box{b.Min.Sub(room), b.Max.Add(room)}
}

func boxOf(points ...Vec) Box {
	b := emptyBox
	for _, p := range points {
		b.include(p)
	}
	return b
}

// An Axis says which way is up in a level's own coordinates.
type Axis uint8

// The axes that can be up.
const (
	UpY Axis = iota
	UpZ
)

// In converts a point from the level's own axes to mesh axes.
func (a Axis) In(p [3]float64) Vec {
	if a == UpZ {
		return Vec{p[0], p[2], p[1]}
	}
	return Vec{p[0], p[1], p[2]}
}

// Out converts a point from mesh axes to the level's own.
func (a Axis) Out(v Vec) [3]float64 {
	if a == UpZ {
		return [3]float64{v.X, v.Z, v.Y}
	}
	return [3]float64{v.X, v.Y, v.Z}
}

// String returns "y" or "z".
func (a Axis) String() string {
	if a == UpZ {
		return "z"
	}
	return "y"
}
