package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// WithGeometry returns a level that has the given collision triangles in place of l's. Triangles
// with a coordinate that is not a number, or is beyond 1e9, are left out.
func (l *Level) WithGeometry(triangles [][3]Vec) *Level {
	next := l.clone()
	next.geometry = geom.NewTriangleTree(slices.DeleteFunc(slices.Clone(triangles), triangleOutOfRange))
	return next
}

// HasGeometry reports whether the level has collision geometry.
func (l *Level) HasGeometry() bool { return len(l.geometry.Triangles()) > 0 }

// Geometry returns the base's collision triangles. Each GeometryPatch has more.
func (l *Level) Geometry() [][3]Vec { return l.geometry.Triangles() }

// Hit returns the share of the way from a to b at which the segment first meets the collision
// geometry, patches' included, from either side. A triangle that only touches an end of the segment, or lies in one
// plane with it, does not count. Without geometry nothing is hit.
func (l *Level) Hit(a, b Vec) (t float64, hit bool) {
	t, triangle := l.cast(a, b, false)
	return t, triangle != nil
}

// Sees reports whether the segment from a to b meets no solid that stops sight, and no collision
// geometry as [Level.Hit] judges.
func (l *Level) Sees(a, b Vec) bool {
	if !l.solids.Empty() && l.hidden(a, b) {
		return false
	}
	_, triangle := l.cast(a, b, true)
	return triangle == nil
}

// Obstruction is [Level.Sees] that says at what share of the way the view ends, and gives the normal
// of the face there, on a's side. From inside a solid the share is 0 and the normal is zero.
func (l *Level) Obstruction(a, b Vec) (share float64, normal Vec, hidden bool) {
	share, triangle := l.cast(a, b, false)
	if hidden = triangle != nil; hidden {
		normal = triangle[1].Sub(triangle[0]).Cross(triangle[2].Sub(triangle[0]))
		normal = normal.Scale(math.Copysign(1/normal.Len(), normal.Dot(a.Sub(b))))
	}
	if l.solids.Empty() || !l.hidden(a, b) {
		return share, normal, hidden
	}
	inset := float64(skin * l.metre)
	l.solids.Along(a, b, func(s *placed) bool {
		touches := func(p, q Vec) bool { return s.own.Meets(p, q, -inset) }
		if s.Blocks&BlocksSight != 0 && touches(a, b) && (s.own.Meets(a, b, inset) || !touches(a, a) && !touches(b, b)) {
			if at, n := s.own.Entry(a, b); at < share || !hidden {
				share, normal, hidden = at, n, true
			}
		}
		return true
	})
	return share, normal, true
}

// AppendTrianglesIn appends the indices in [Level.Geometry] of the triangles whose bounds overlap b.
func (l *Level) AppendTrianglesIn(dst []int, b Box) []int {
	return l.geometry.AppendOverlapping(dst, b)
}
