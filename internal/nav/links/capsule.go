package links

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A capsule stands for an agent, and is swept through the collision geometry. It starts a little
// above the feet, so that it clears slopes and the roughness of the ground that it stands on.
type capsule struct {
	level  *graph.Level
	radius float64
	// scaleY scales heights before distances are measured. It is above 1 for an agent that is wider
	// than it is tall, whose capsule is a flattened ball.
	scaleY    float64
	low, high float64 // the ends of the capsule's axis above the feet
	triangles []int
}

func newCapsule(l *graph.Level, o *Options) *capsule {
	footroom := min(0.25*l.Metre(), o.AgentHeight/4)
	// Slightly narrow, so that an agent fits where the margin is exactly its radius.
	c := &capsule{level: l, radius: max(0.98*o.AgentRadius, rounding*l.Metre())}
	c.scaleY = max(1, 2*c.radius/(o.AgentHeight-footroom))
	c.low, c.high = footroom+c.radius/c.scaleY, o.AgentHeight-c.radius/c.scaleY
	return c
}

// clearsFall checks the two extremes of a fall, since engines animate it differently: straight from
// the take-off to the landing, and level until over the landing and then down.
func (c *capsule) clearsFall(start, takeOff, landing graph.Vec) bool {
	over := graph.Vec{X: landing.X, Y: takeOff.Y, Z: landing.Z}
	return c.clears(start, over) && c.clears(over, landing) && c.clears(takeOff, landing)
}

// clearsLeap checks the straight line, and an arc that rises by an eighth of its length.
func (c *capsule) clearsLeap(start, landing graph.Vec) bool {
	apex := lifted(start.Lerp(landing, 0.5), start.DistXZ(landing)/8)
	return c.clears(start, landing) && c.clears(start, apex) && c.clears(apex, landing)
}

// clears reports whether the capsule can move in a straight line between two places for its feet.
func (c *capsule) clears(from, to graph.Vec) bool {
	swept := [4]graph.Vec{lifted(from, c.low), lifted(to, c.low), lifted(to, c.high), lifted(from, c.high)}
	c.triangles = c.level.AppendTrianglesIn(c.triangles[:0], geom.BoxOf(swept[:]...).Grown(c.radius, c.radius))
	for i := range swept {
		swept[i].Y *= c.scaleY
	}
	for _, i := range c.triangles {
		triangle := c.level.Geometry()[i]
		for k := range triangle {
			triangle[k].Y *= c.scaleY
		}
		if geom.PolygonsWithin(swept[:], triangle[:], c.radius) {
			return false
		}
	}
	return true
}
