package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Heights above the ground, in metres.
const (
	DefaultEye   = 1.6 // of the eye, where nothing says otherwise
	targetHeight = 1.0 // of what is looked at
)

// Sees reports whether an eye at that height above from sees the place 1 m above
// to. Collision geometry and solids hide it. On a level without geometry, so
// do the mesh's own boundary edges, and from must then be on the mesh.
func Sees(l *graph.Level, from graph.Spot, eye float64, to graph.Vec) bool {
	if !l.HasGeometry() {
		if end, clear := l.Ray(from, to, graph.MasterKey); !clear || math.Abs(end.Pos.Y-to.Y) > l.Climb() {
			return false
		}
	}
	return unobstructed(l, from.Pos, eye, to)
}

// unobstructed is Sees without regard to the mesh.
func unobstructed(l *graph.Level, from graph.Vec, eye float64, to graph.Vec) bool {
	from.Y += eye
	to.Y += float64(targetHeight * l.Metre())
	return l.Sees(from, to)
}
