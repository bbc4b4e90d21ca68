// Package testbake makes baked levels and geometry patches for tests.
package testbake

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Level bakes some triangles.
func Level(s bake.Settings, up graph.Axis, triangles [][3]graph.Vec) (*graph.Level, error) {
	result, err := bake.Bake(&bake.Input{Triangles: triangles}, s)
	if err != nil {
		return nil, err
	}
	mesh := result.Mesh()
	mesh.Up, mesh.Geometry = up, result.Geometry()
	level, err := graph.Build(mesh, graph.Options{Spacing: s.Spacing})
	if err != nil {
		return nil, err
	}
	return result.Attach(level), nil
}

// Patch returns a geometry patch.
func Patch(name string, up graph.Axis, triangles [][3]graph.Vec) msg.PatchChange {
	p := msg.PatchChange{Name: name}
	for _, t := range triangles {
		for _, corner := range t {
			own := up.Out(corner)
			p.Triangles, p.Vertices = append(p.Triangles, uint32(len(p.Triangles))), append(p.Vertices, own[:]...)
		}
	}
	return p
}

// Yard is a floor [0,60]x[0,30], and on it a terrace [40,55]x[5,25] that is 3 high.
func Yard() [][3]graph.Vec {
	return slices.Concat(testlevel.Floor(testlevel.Rect(0, 60, 0, 30, 0)), Block(40, 55, 5, 25, 3))
}

// Ramp leads from the Yard's floor to its terrace, across a border between tiles.
func Ramp() [][3]graph.Vec { return testlevel.Floor(testlevel.Ramp(30, 40, 13, 17, 0, 3)) }

// Block is a closed box [x0,x1]x[z0,z1] that stands at height 0.
func Block(x0, x1, z0, z1, height float64) [][3]graph.Vec {
	return testlevel.Block(graph.Box{Min: testlevel.At(x0, 0, z0), Max: testlevel.At(x1, height, z1)})
}
