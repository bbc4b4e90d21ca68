package links

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A body is an upright capsule that is swept through the collision geometry. It starts a little
// above the feet, so that it clears slopes and the roughness of the ground that it stands on.
type body struct {
	level  *graph.Level
	radius float64
	// stretch scales heights before distances are measured. It is above 1 for an agent that is wider
	// than it is tall, whose capsule is a flattened ball.
	stretch   float64
	low, high float64 // the ends of the capsule's axis above the feet
	triangles []int
}

func newBody(l *graph.Level, o *Options) *body {
	shin := min(0.25*l.Metre(), o.AgentHeight/4)
	// Slightly thin, so that an agent fits where the margin is exactly its radius.
	b := &body{level: l, radius: max(0.98*o.AgentRadius, rounding*l.Metre())}
	b.stretch = max(1, 2*b.radius/(o.AgentHeight-shin))
	b.low, b.high = shin+b.radius/b.stretch, o.AgentHeight-b.radius/b.stretch
	return b
}

// clearsFall checks the two extremes of a fall, since engines animate it differently: straight from
// the take-off to the landing, and level until over the landing and then down.
func (b *body) clearsFall(start, takeOff, landing graph.Vec) bool {
	over := graph.Vec{X: landing.X, Y: takeOff.Y, Z: landing.Z}
	return b.clears(start, over) && b.clears(over, landing) && b.clears(takeOff, landing)
}

// clearsLeap checks the straight line, and an arc that rises by an eighth of its length.
func (b *body) clearsLeap(start, landing graph.Vec) bool {
	apex := lifted(start.Lerp(landing, 0.5), start.DistXZ(landing)/8)
	return b.clears(start, landing) && b.clears(start, apex) && b.clears(apex, landing)
}

// clears reports whether the body can move in a straight line between two places for its feet.
func (b *body) clears(from, to graph.Vec) bool {
	swept := [4]graph.Vec{lifted(from, b.low), lifted(to, b.low), lifted(to, b.high), lifted(from, b.high)}
	b.triangles = b.level.AppendTrianglesIn(b.triangles[:0], geom.BoxOf(swept[:]...).Grown(b.radius, b.radius))
	for i := range swept {
		swept[i].Y *= b.stretch
	}
	for _, i := range b.triangles {
		triangle := b.level.Geometry()[i]
		for k := range triangle {
			triangle[k].Y *= b.stretch
		}
		if geom.PolygonsWithin(swept[:], triangle[:], b.radius) {
			return false
		}
	}
	return true
}
