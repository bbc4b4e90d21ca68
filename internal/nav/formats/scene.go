package formats

import "github.com/kehai-mesh/kehai/pkg/graph"

// A Scene is a level's geometry with its materials, in mesh axes.
type Scene struct {
	// Triangles keep their outsides: where the change of axes is a mirror, they are wound the other way.
	Triangles [][3]graph.Vec
	Areas     []graph.AreaID // by triangle
	Names     []string       // by AreaID

	Up    graph.Axis // of the level's own coordinates
	Metre float64    // units in a metre
}

// ReadScene is [ReadGeometry] that also reads materials, as areas.
func ReadScene(path string, o Options) (*Scene, error) {
	r := newReader(path, o)
	r.forGeometry, r.withAreas = true, true
	mesh, err := r.readFile()
	if err != nil {
		return nil, err
	}
	if move := o.frame().toMesh; move != nil && move(graph.Vec{X: 1}).Cross(move(graph.Vec{Y: 1})).Dot(move(graph.Vec{Z: 1})) < 0 {
		for i := range mesh.Geometry {
			t := &mesh.Geometry[i]
			t[1], t[2] = t[2], t[1]
		}
	}
	return &Scene{mesh.Geometry, r.triangleAreas, mesh.Areas, mesh.Up, mesh.Metre}, nil
}
