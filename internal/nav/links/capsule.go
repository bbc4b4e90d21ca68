package links

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A capsule stands for an agent, and is swept through the collision geometry or through solids. It
// starts a little above the feet, so that it clears slopes and the roughness of the ground that it stands on.
type capsule struct {
	radius float64
	// scaleY scales heights before distances are measured. It is above 1 for an agent that is wider
	// than it is tall, whose capsule is a flattened ball.
	scaleY    float64
	low, high float64 // the ends of the capsule's axis above the feet
}

func newCapsule(l *graph.Level, o *Options) *capsule {
	footroom := min(0.25*l.Metre(), o.AgentHeight/4)
	// Slightly narrow, so that an agent fits where the margin is exactly its radius.
	c := &capsule{radius: max(0.98*o.AgentRadius, rounding*l.Metre())}
	c.scaleY = max(1, 2*c.radius/(o.AgentHeight-footroom))
	c.low, c.high = footroom+c.radius/c.scaleY, o.AgentHeight-c.radius/c.scaleY
	return c
}

// A leg is a straight move between two places for the feet.
type leg struct{ from, to graph.Vec }

// fallLegs returns the two extremes of a fall, since engines animate it differently: level until
// over the landing and then down, and straight from the take-off to the landing.
func fallLegs(start, takeOff, landing graph.Vec) [3]leg {
	over := graph.Vec{X: landing.X, Y: takeOff.Y, Z: landing.Z}
	return [3]leg{{start, over}, {over, landing}, {takeOff, landing}}
}

// leapLegs returns the straight line, and an arc that rises by an eighth of its length.
func leapLegs(start, landing graph.Vec) [3]leg {
	apex := lifted(start.Lerp(landing, 0.5), start.DistXZ(landing)/8)
	return [3]leg{{start, landing}, {start, apex}, {apex, landing}}
}

// sweep returns what the capsule's axis passes over in a leg.
func (c *capsule) sweep(g leg) [4]graph.Vec {
	return [4]graph.Vec{lifted(g.from, c.low), lifted(g.to, c.low), lifted(g.to, c.high), lifted(g.from, c.high)}
}

// bounds returns a box round all that the capsule touches in a leg.
func (c *capsule) bounds(g leg) graph.Box {
	swept := c.sweep(g)
	return geom.BoxOf(swept[:]...).Grown(c.radius, c.radius)
}

// meets reports whether the capsule touches a flat convex face in a leg.
func (c *capsule) meets(g leg, face []graph.Vec) bool {
	var room [8]graph.Vec
	swept, scaled := c.sweep(g), append(room[:0], face...)
	for i := range swept {
		swept[i].Y *= c.scaleY
	}
	for i := range scaled {
		scaled[i].Y *= c.scaleY
	}
	return geom.PolygonsWithin(swept[:], scaled, c.radius)
}

// meetsPrism reports whether in a leg the capsule touches, or starts inside, the volume over a convex
// outline between two heights.
func (c *capsule) meetsPrism(g leg, outline []graph.Vec, bottom, top float64) bool {
	start := lifted(g.from, c.low)
	inside := bottom <= start.Y && start.Y <= top
	var floor, roof []graph.Vec
	for i, a := range outline {
		_, b := geom.Neighbours(outline, i)
		side := []graph.Vec{a.XZ().At(bottom), b.XZ().At(bottom), b.XZ().At(top), a.XZ().At(top)}
		if c.meets(g, side) {
			return true
		}
		inside = inside && geom.Turn(a, b, start) > 0
		floor, roof = append(floor, side[0]), append(roof, side[3])
	}
	return inside || c.meets(g, floor) || c.meets(g, roof)
}
