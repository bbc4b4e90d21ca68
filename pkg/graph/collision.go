package graph

import (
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

// Geometry returns the collision triangles.
func (l *Level) Geometry() [][3]Vec { return l.geometry.Triangles() }

// Hit returns the share of the way from a to b at which the segment first meets the collision
// geometry, from either side. A triangle that only touches an end of the segment, or lies in one
// plane with it, does not count. Without geometry nothing is hit.
func (l *Level) Hit(a, b Vec) (t float64, hit bool) {
	return l.geometry.Cast(a, b.Sub(a), false)
}

// Sees reports whether the segment from a to b meets no solid that stops sight, and no collision
// geometry as [Level.Hit] judges.
func (l *Level) Sees(a, b Vec) bool {
	if !l.solids.Empty() && l.hidden(a, b) {
		return false
	}
	if !l.HasGeometry() {
		return true
	}
	_, hit := l.geometry.Cast(a, b.Sub(a), true)
	return !hit
}

// AppendTrianglesIn appends the indices in [Level.Geometry] of the triangles whose bounds overlap b.
func (l *Level) AppendTrianglesIn(dst []int, b Box) []int {
	return l.geometry.AppendOverlapping(dst, b)
}
