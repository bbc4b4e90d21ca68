package geom

import (
	"cmp"
	"math"
	"slices"
)

// A Surface gives the height of the ground over a polygon. It is a plane unless it has Detail.
type Surface struct {
	Base           Vec // a point of the plane
	SlopeX, SlopeZ float64
	Detail         [][3]Vec // each has an area in plan
}

// NewSurface returns the surface of some detail triangles, or if none has an area in plan, that of a
// convex outline. It is a plane if every corner is within tolerance of one.
func NewSurface(outline []Vec, detail [][3]Vec, tolerance float64) Surface {
	triangles := slices.DeleteFunc(slices.Clone(detail), IsEdgeOn)
	if len(triangles) == 0 {
		triangles = slices.DeleteFunc(AppendFan(nil, outline), IsEdgeOn)
	}
	largest := slices.MaxFunc(triangles, func(a, b [3]Vec) int {
		return cmp.Compare(math.Abs(Turn(a[0], a[1], a[2])), math.Abs(Turn(b[0], b[1], b[2])))
	})
	// Not Normal, whose sum would lose the sign of a zero, and with it change the level file's bytes.
	n := largest[1].Sub(largest[0]).Cross(largest[2].Sub(largest[0]))
	plane := Surface{Base: largest[0], SlopeX: -n.X / n.Y, SlopeZ: -n.Z / n.Y}
	offPlane := func(v Vec) bool { return math.Abs(plane.Height(v.X, v.Z)-v.Y) > tolerance }
	bent := slices.ContainsFunc(triangles, func(t [3]Vec) bool { return slices.ContainsFunc(t[:], offPlane) })
	if bent || plane.IsTooSteep() {
		return Surface{Detail: triangles}
	}
	return plane
}

// IsEdgeOn reports whether a triangle is only a line in plan.
func IsEdgeOn(t [3]Vec) bool { return Turn(t[0], t[1], t[2]) == 0 }

// IsTooSteep reports whether rounding in plan would show in the plane's heights.
func (s *Surface) IsTooSteep() bool { return !(math.Abs(s.SlopeX) <= 100 && math.Abs(s.SlopeZ) <= 100) }

// Height returns the height of the surface at a point in plan.
func (s *Surface) Height(x, z float64) float64 {
	triangles := s.Detail
	if len(triangles) == 0 {
		return s.Base.Y + Vec2{s.SlopeX, s.SlopeZ}.Dot(Vec2{x - s.Base.X, z - s.Base.Z})
	}
	// Rounding can leave a point just outside every triangle: take the one that it is least outside.
	at := Vec{X: x, Z: z}
	best, height := math.Inf(-1), triangles[0][0].Y
	for i := range triangles {
		a, b, c := triangles[i][0], triangles[i][1], triangles[i][2]
		area := Turn(a, b, c)
		u, v := Turn(a, at, c)/area, Turn(a, b, at)/area
		if inside := min(u, v, 1-u-v); inside > best {
			best = inside
			height = a.Y + (float64(u*(b.Y-a.Y)) + float64(v*(c.Y-a.Y)))
			height = max(min(a.Y, b.Y, c.Y), min(height, max(a.Y, b.Y, c.Y)))
			if inside >= 0 {
				break
			}
		}
	}
	return height
}

// DetailBounds returns a box round the detail triangles. It is empty for a plane.
func (s *Surface) DetailBounds() Box {
	b := EmptyBox
	for i := range s.Detail {
		for _, p := range s.Detail[i] {
			b.Include(p)
		}
	}
	return b
}
