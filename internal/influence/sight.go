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
// to. Collision geometry and shut gates hide it. On a level without geometry, so
// do the mesh's boundary edges, and from must then be on the mesh.
func Sees(l *graph.Level, from graph.Spot, eye float64, to graph.Vec, shut *graph.Blocked) bool {
	if !l.HasGeometry() {
		end, clear := l.Ray(from, to, shut)
		return clear && math.Abs(end.Pos.Y-to.Y) <= l.Climb()
	}
	from.Pos.Y += eye
	to.Y += targetHeight * l.Metre()
	return !shut.BlocksSight(from.Pos, to) && l.Sees(from.Pos, to)
}
