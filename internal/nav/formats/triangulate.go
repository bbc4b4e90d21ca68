package formats

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxEarTests bounds the work on one file's concave faces, which grows faster than their size.
const maxEarTests = 500_000_000

var errIntricate = fmt.Errorf("%w: its concave faces are too intricate; export it as triangles", ErrTooLarge)

// A triangulator splits the faces of collision geometry, which may be concave and face any
// way. A fan would close a doorway that is cut into a one-piece wall.
type triangulator struct {
	outline geom.Outline
}

// appendTriangles clips ears off the face for as long as it is concave, and fans the rest.
func (t *triangulator) appendTriangles(dst [][3]graph.Vec, corners []graph.Vec) ([][3]graph.Vec, error) {
	if len(corners) == 3 {
		return append(dst, [3]graph.Vec(corners)), nil
	}
	o := &t.outline
	if o.SetFacing(corners); o.IsConcave() {
		if o.Work += len(o.Corners()) * len(o.Corners()); o.Work > maxEarTests {
			return dst, errIntricate
		}
		if !o.IsSimple() {
			return t.appendTrapezoids(dst)
		}
	}
	for from := 0; len(o.Corners()) > 3 && o.IsConcave(); {
		ear, tip, found := o.ClipEar(from, true)
		if o.Work > maxEarTests {
			return dst, errIntricate
		}
		if !found {
			break
		}
		dst, from = append(dst, ear), tip
	}
	return geom.AppendFan(dst, o.Corners()), nil
}

// appendTrapezoids fills a face that touches or crosses itself, where an ear may cover a hole.
func (t *triangulator) appendTrapezoids(dst [][3]graph.Vec) ([][3]graph.Vec, error) {
	trapezoids, ok := t.outline.Trapezoids()
	if !ok {
		return dst, errIntricate
	}
	for _, c := range trapezoids {
		for _, triangle := range [][3]graph.Vec{{c[0], c[1], c[2]}, {c[0], c[2], c[3]}} {
			if geom.Normal(triangle[:]) != (graph.Vec{}) {
				dst = append(dst, triangle)
			}
		}
	}
	return dst, nil
}
