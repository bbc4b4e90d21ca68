package formats

import (
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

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
	if _, err := r.readFile(); err != nil {
		return nil, err
	}
	return r.scene(), nil
}

// NewScene returns the scene that a file of some triangles would be read as.
func NewScene(count int, o Options, triangle func(i int) (corners [3]graph.Vec, material string)) (*Scene, error) {
	r := newReader("the geometry", o)
	r.forGeometry, r.withAreas = true, true
	_, err := r.read(func() error {
		for i := range count {
			corners, material := triangle(i)
			if err := r.addFace(corners[:], material); err != nil {
				return fmt.Errorf("triangle %d: %w", i+1, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r.scene(), nil
}

func (r *reader) scene() *Scene {
	m := &r.mesh
	if move := r.options.frame().toMesh; move != nil && isMirror(move) {
		for i := range m.Geometry {
			t := &m.Geometry[i]
			t[1], t[2] = t[2], t[1]
		}
	}
	return &Scene{m.Geometry, r.triangleAreas, m.Areas, m.Up, m.Metre}
}
