// Package testlevel makes small levels for tests. Y is up and the unit is the metre.
package testlevel

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// At returns the point (x, y, z).
func At(x, y, z float64) graph.Vec { return graph.Vec{X: x, Y: y, Z: z} }

// Rect returns the floor [x0,x1] x [z0,z1] at height y.
func Rect(x0, x1, z0, z1, y float64) graph.Polygon { return Ramp(x0, x1, z0, z1, y, y) }

// Ramp returns the floor [x0,x1] x [z0,z1] that rises from y0 at x0 to y1 at x1.
func Ramp(x0, x1, z0, z1, y0, y1 float64) graph.Polygon {
	return graph.Polygon{Corners: []graph.Vec{At(x0, y0, z0), At(x1, y1, z0), At(x1, y1, z1), At(x0, y0, z1)}}
}

// Floor returns convex polygons as collision triangles.
func Floor(polygons ...graph.Polygon) [][3]graph.Vec {
	var triangles [][3]graph.Vec
	for _, p := range polygons {
		triangles = geom.AppendFan(triangles, p.Corners)
	}
	return triangles
}

// Wall returns a wall with no thickness from (x0, z0) to (x1, z1), between heights y0 and y1.
func Wall(x0, z0, x1, z1, y0, y1 float64) [][3]graph.Vec {
	return Floor(graph.Polygon{Corners: []graph.Vec{At(x0, y0, z0), At(x1, y0, z1), At(x1, y1, z1), At(x0, y1, z0)}})
}

// Block returns the six faces of a box as collision triangles.
func Block(b graph.Box) [][3]graph.Vec {
	lo, hi := b.Min, b.Max
	triangles := Floor(Rect(lo.X, hi.X, lo.Z, hi.Z, lo.Y), Rect(lo.X, hi.X, lo.Z, hi.Z, hi.Y))
	triangles = append(triangles, Wall(lo.X, lo.Z, hi.X, lo.Z, lo.Y, hi.Y)...)
	triangles = append(triangles, Wall(hi.X, lo.Z, hi.X, hi.Z, lo.Y, hi.Y)...)
	triangles = append(triangles, Wall(hi.X, hi.Z, lo.X, hi.Z, lo.Y, hi.Y)...)
	return append(triangles, Wall(lo.X, hi.Z, lo.X, lo.Z, lo.Y, hi.Y)...)
}

// Build returns the level of some floors, or fails the test.
func Build(tb testing.TB, spacing float64, polygons ...graph.Polygon) *graph.Level {
	tb.Helper()
	return BuildMesh(tb, spacing, &graph.Mesh{Polygons: polygons})
}

// BuildMesh returns the level of a mesh, or fails the test.
func BuildMesh(tb testing.TB, spacing float64, m *graph.Mesh) *graph.Level {
	tb.Helper()
	l, err := graph.Build(m, graph.Options{Spacing: spacing})
	if err != nil {
		tb.Fatalf("building the level: %v", err)
	}
	return l
}

// Snap returns the spot for a point, or fails the test.
func Snap(tb testing.TB, l *graph.Level, x, y, z float64) graph.Spot {
	tb.Helper()
	s, ok := l.Snap(At(x, y, z), l.DefaultReach())
	if !ok {
		tb.Fatalf("(%g, %g, %g) is off the mesh", x, y, z)
	}
	return s
}

// Solid returns a box that stops walking and sight.
func Solid(b graph.Box) graph.Solid {
	return graph.Solid{Shape: graph.Shape{Box: b}, Blocks: graph.BlocksAll}
}

// Apply returns a level after an edit, or fails the test.
func Apply(tb testing.TB, l *graph.Level, edit graph.Edit) *graph.Level {
	tb.Helper()
	next, err := l.Apply(edit, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return next
}

// WithBoxes returns a level with more solids.
func WithBoxes(tb testing.TB, l *graph.Level, boxes ...graph.Box) *graph.Level {
	tb.Helper()
	var edit graph.Edit
	for _, b := range boxes {
		edit.Add = append(edit.Add, Solid(b))
	}
	return Apply(tb, l, edit)
}

// Patch returns the patch that replaces the ground in a box with some floors, or fails the test.
func Patch(tb testing.TB, l *graph.Level, name string, bounds graph.Box, floors ...graph.Polygon) *graph.Patch {
	tb.Helper()
	p, err := l.NewPatch(name, graph.EncodePatch(graph.NavmeshPatch, &graph.Mesh{Polygons: floors}, graph.Shape{Box: bounds}))
	if err != nil {
		tb.Fatal(err)
	}
	return p
}
