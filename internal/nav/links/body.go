package links

import (
	"math"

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
	b.triangles = b.level.AppendTrianglesIn(b.triangles[:0], around(b.radius, swept[:]...))
	for i := range swept {
		swept[i].Y *= b.stretch
	}
	for _, i := range b.triangles {
		triangle := b.level.Geometry()[i]
		for k := range triangle {
			triangle[k].Y *= b.stretch
		}
		if within(swept[:], triangle[:], b.radius) {
			return false
		}
	}
	return true
}

// within reports whether two flat convex polygons come closer than a distance.
func within(p, q []graph.Vec, distance float64) bool {
	if nearFace(p, q, distance) || nearFace(q, p, distance) {
		return true
	}
	for i := range p {
		for j := range q {
			if segmentGap(p[i], p[(i+1)%len(p)], q[j], q[(j+1)%len(q)]) < distance {
				return true
			}
		}
	}
	return false
}

// nearFace reports whether a corner of p is close over the inside of face, or an edge of p pierces it.
func nearFace(p, face []graph.Vec, distance float64) bool {
	normal := face[1].Sub(face[0]).Cross(face[2].Sub(face[0]))
	if normal.Len() < 1e-9*distance*distance {
		return false // it has no inside, only edges
	}
	normal = normal.Scale(1 / normal.Len())
	isOver := func(v graph.Vec) bool {
		for i, corner := range face {
			if face[(i+1)%len(face)].Sub(corner).Cross(v.Sub(corner)).Dot(normal) < 0 {
				return false
			}
		}
		return true
	}
	for i, a := range p {
		b := p[(i+1)%len(p)]
		heightA, heightB := normal.Dot(a.Sub(face[0])), normal.Dot(b.Sub(face[0]))
		if math.Abs(heightA) < distance && isOver(a) {
			return true
		}
		if heightA*heightB < 0 && isOver(a.Lerp(b, heightA/(heightA-heightB))) {
			return true
		}
	}
	return false
}

// segmentGap returns the distance between segments a-b and c-d. It is least either at an end of
// one of them, or where both meet their common perpendicular.
func segmentGap(a, b, c, d graph.Vec) float64 {
	gap := min(pointGap(a, c, d), pointGap(b, c, d), pointGap(c, a, b), pointGap(d, a, b))
	normal := b.Sub(a).Cross(d.Sub(c))
	if square := normal.Dot(normal); square > 0 {
		share := c.Sub(a).Cross(d.Sub(c)).Dot(normal) / square
		gap = min(gap, pointGap(a.Lerp(b, max(0, min(share, 1))), c, d))
	}
	return gap
}

// pointGap returns the distance from p to the segment a-b.
func pointGap(p, a, b graph.Vec) float64 {
	along := b.Sub(a)
	square := along.Dot(along)
	if square == 0 {
		return p.Dist(a)
	}
	return p.Dist(a.Lerp(b, max(0, min(p.Sub(a).Dot(along)/square, 1))))
}
