package geom

import "math"

// hitSlack widens each triangle by this share, so that no ray slips between two that share an edge,
// and shortens the segment by it at each end.
const hitSlack = 1e-9

// Cast returns the least t between 0 and 1 at which from + t*way meets a triangle, from either side,
// or if anyHit is set, whichever it finds first.
func (t *TriangleTree) Cast(from, way Vec, anyHit bool) (float64, bool) {
	at, triangle := t.CastAt(from, way, anyHit)
	return at, triangle != nil
}

// CastAt is Cast that returns the triangle, or nil.
func (t *TriangleTree) CastAt(from, way Vec, anyHit bool) (float64, *[3]Vec) {
	if len(t.nodes) == 0 {
		return 1, nil
	}
	inverse := Vec{X: reciprocal(way.X), Y: reciprocal(way.Y), Z: reciprocal(way.Z)}
	var backward [3]uint32 // by axis: 1 if the second child comes first along the ray
	for axis, v := range [3]float64{inverse.X, inverse.Y, inverse.Z} {
		if v < 0 {
			backward[axis] = 1
		}
	}
	nearest, hit := 1-hitSlack, (*[3]Vec)(nil)
	var stack [bvhDepth + 1]uint32
	depth, node := 0, uint32(0)
	for {
		if n := &t.nodes[node]; isCrossed(&n.box, &from, &inverse, nearest) {
			if n.count == 0 {
				flip := backward[n.axis]
				node, stack[depth] = n.first+flip, n.first+1-flip
				depth++
				continue
			}
			for _, i := range t.order[n.first : n.first+n.count] {
				if at := hitTriangle(&t.triangles[i], from, way); at > hitSlack && at < nearest {
					if anyHit {
						return at, &t.triangles[i]
					}
					nearest, hit = at, &t.triangles[i]
				}
			}
		}
		if depth == 0 {
			break
		}
		depth--
		node = stack[depth]
	}
	if hit == nil {
		return 1, nil
	}
	return nearest, hit
}

// reciprocal is finite even for 0, so that its product with 0 is a number.
func reciprocal(v float64) float64 {
	if math.Abs(v) < 1e-100 {
		return 1e100
	}
	return 1 / v
}

// isCrossed reports whether a ray is inside the box at some share of its way from 0 to limit.
func isCrossed(b *Box, from, inverse *Vec, limit float64) bool {
	x0, x1 := (b.Min.X-from.X)*inverse.X, (b.Max.X-from.X)*inverse.X
	if inverse.X < 0 {
		x0, x1 = x1, x0
	}
	z0, z1 := (b.Min.Z-from.Z)*inverse.Z, (b.Max.Z-from.Z)*inverse.Z
	if inverse.Z < 0 {
		z0, z1 = z1, z0
	}
	y0, y1 := (b.Min.Y-from.Y)*inverse.Y, (b.Max.Y-from.Y)*inverse.Y
	if inverse.Y < 0 {
		y0, y1 = y1, y0
	}
	// A float64 that is not negative is ordered as its bits are, and any negative one sorts lower
	// as an int64. That is all the order needed here, and integer min and max do not branch.
	enter := max(0, orderOf(x0), orderOf(y0), orderOf(z0))
	leave := min(orderOf(limit), orderOf(x1), orderOf(y1), orderOf(z1))
	return enter <= leave
}

func orderOf(v float64) int64 { return int64(math.Float64bits(v)) }

// hitTriangle returns the t at which from + t*way meets a triangle, or -1. It solves for t and the
// barycentric coordinates by Cramer's rule, as Möller and Trumbore do.
func hitTriangle(tri *[3]Vec, from, way Vec) float64 {
	e1, e2 := tri[1].Sub(tri[0]), tri[2].Sub(tri[0])
	p := way.Cross(e2)
	volume := e1.Dot(p)
	if volume == 0 {
		return -1
	}
	offset := from.Sub(tri[0])
	u := offset.Dot(p) / volume
	if u < -hitSlack || u > 1+hitSlack {
		return -1
	}
	q := offset.Cross(e1)
	if v := way.Dot(q) / volume; v < -hitSlack || u+v > 1+hitSlack {
		return -1
	}
	return e2.Dot(q) / volume
}
