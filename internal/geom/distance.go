package geom

import "math"

// ClosestXZ returns the point of the segment from a to b that is closest to v in plan, and its
// share of the way. At either end it is that end exactly.
func (v Vec) ClosestXZ(a, b Vec) (closest Vec, share float64) {
	switch share = (Vec2{v.X, v.Z}).Project(Vec2{a.X, a.Z}, Vec2{b.X, b.Z}); share {
	case 0:
		return a, 0
	case 1:
		return b, 1
	}
	return a.Lerp(b, share), share
}

// distToSegment returns the distance in space from v to the segment from a to b.
func (v Vec) distToSegment(a, b Vec) float64 {
	along := b.Sub(a)
	return v.Dist(a.Lerp(b, Clamp(v.Sub(a).Dot(along)/along.Dot(along), 0, 1)))
}

// segmentDist returns the distance between segments a-b and c-d. It is least either at an end of
// one of them, or where both meet their common perpendicular.
func segmentDist(a, b, c, d Vec) float64 {
	dist := min(a.distToSegment(c, d), b.distToSegment(c, d), c.distToSegment(a, b), d.distToSegment(a, b))
	normal := b.Sub(a).Cross(d.Sub(c))
	if square := normal.Dot(normal); square > 0 {
		share := c.Sub(a).Cross(d.Sub(c)).Dot(normal) / square
		dist = min(dist, a.Lerp(b, Clamp(share, 0, 1)).distToSegment(c, d))
	}
	return dist
}

// PolygonsWithin reports whether two flat convex polygons come closer than a distance.
func PolygonsWithin(p, q []Vec, distance float64) bool {
	if nearFace(p, q, distance) || nearFace(q, p, distance) {
		return true
	}
	for i := range p {
		for j := range q {
			if segmentDist(p[i], p[(i+1)%len(p)], q[j], q[(j+1)%len(q)]) < distance {
				return true
			}
		}
	}
	return false
}

// nearFace reports whether a corner of p is close over the inside of face, or an edge of p pierces it.
func nearFace(p, face []Vec, distance float64) bool {
	normal := face[1].Sub(face[0]).Cross(face[2].Sub(face[0]))
	if normal.Len() < 1e-9*distance*distance {
		return false // it has no inside, only edges
	}
	normal = normal.Scale(1 / normal.Len())
	isOver := func(v Vec) bool {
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
