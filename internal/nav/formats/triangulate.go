package formats

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxEarTests bounds the work on one file's concave faces, which grows faster than their size.
const maxEarTests = 500_000_000

var errIntricate = fmt.Errorf("%w: its concave faces are too intricate; export it as triangles", ErrTooLarge)

// triangulate adds a face of collision geometry, which may be concave and face any way. It clips
// ears for as long as the face is concave: a fan would close a doorway cut into a one-piece wall.
func (r *reader) triangulate(corners []graph.Vec) error {
	if len(corners) == 3 {
		r.mesh.Geometry = append(r.mesh.Geometry, [3]graph.Vec(corners))
		return nil
	}
	o := &r.outline
	if o.SetFacing(corners); o.IsConcave() {
		if o.Work += len(o.Corners()) * len(o.Corners()); o.Work > maxEarTests {
			return errIntricate
		}
		if !o.IsSimple() {
			return r.addTrapezoids()
		}
	}
	for from := 0; len(o.Corners()) > 3 && o.IsConcave(); {
		ear, tip, found := o.ClipEar(from, true)
		if o.Work > maxEarTests {
			return errIntricate
		}
		if !found {
			break
		}
		r.mesh.Geometry, from = append(r.mesh.Geometry, ear), tip
	}
	r.mesh.Geometry = geom.AppendFan(r.mesh.Geometry, o.Corners())
	return nil
}

// addTrapezoids fills an outline that touches or crosses itself, where an ear may cover a hole.
func (r *reader) addTrapezoids() error {
	trapezoids, ok := r.outline.Trapezoids()
	if !ok {
		return errIntricate
	}
	for _, c := range trapezoids {
		for _, triangle := range geom.AppendFan(nil, c[:]) {
			if geom.Normal(triangle[:]) != (graph.Vec{}) {
				r.mesh.Geometry = append(r.mesh.Geometry, triangle)
			}
		}
	}
	return nil
}
