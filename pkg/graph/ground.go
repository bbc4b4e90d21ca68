package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// addGround adds a polygon for a convex outline that is all or part of a face.
func (l *Level) addGround(outline []Vec, face Polygon) {
	triangles := withArea(face.Detail)
	if len(triangles) == 0 {
		for i := 2; i < len(outline); i++ {
			triangles = append(triangles, [3]Vec{outline[0], outline[i-1], outline[i]})
		}
		triangles = withArea(triangles)
	}
	p := planeOf(slices.MaxFunc(triangles, func(a, b [3]Vec) int {
		return cmp.Compare(math.Abs(geom.Turn(a[0], a[1], a[2])), math.Abs(geom.Turn(b[0], b[1], b[2])))
	}))
	p.area = face.Area
	offPlane := func(v Vec) bool { return math.Abs(p.planeHeight(v.X, v.Z)-v.Y) > 1e-5*l.metre }
	bent := slices.ContainsFunc(triangles, func(t [3]Vec) bool { return slices.ContainsFunc(t[:], offPlane) })
	if bent || !p.hasSaneSlope() {
		p = polygon{first: uint32(len(l.detail)), count: uint32(len(triangles)), area: face.Area}
		l.detail = append(l.detail, triangles...)
	}
	l.polygons = append(l.polygons, p)
}

// withArea returns the triangles that are more than a line in plan.
func withArea(triangles [][3]Vec) [][3]Vec {
	return slices.DeleteFunc(slices.Clone(triangles), func(t [3]Vec) bool { return geom.Turn(t[0], t[1], t[2]) == 0 })
}

func planeOf(t [3]Vec) polygon {
	n := t[1].Sub(t[0]).Cross(t[2].Sub(t[0]))
	return polygon{base: t[0], slopeX: -n.X / n.Y, slopeZ: -n.Z / n.Y}
}

// hasSaneSlope is false for a plane so steep that rounding in plan would show in its heights.
func (p *polygon) hasSaneSlope() bool { return math.Abs(p.slopeX) <= 100 && math.Abs(p.slopeZ) <= 100 }

func (p *polygon) planeHeight(x, z float64) float64 {
	return p.base.Y + dot2(p.slopeX, p.slopeZ, x-p.base.X, z-p.base.Z)
}

// Height returns the height of a cell's ground at a point that is in the cell in plan.
// It follows the navmesh's detail triangles where there are any.
func (l *Level) Height(c CellID, x, z float64) float64 {
	return l.polygonHeight(l.cellPoly[c], x, z)
}

func (l *Level) polygonHeight(id PolyID, x, z float64) float64 {
	p := &l.polygons[id]
	if p.count == 0 {
		return p.planeHeight(x, z)
	}
	// Rounding can leave a point just outside every triangle: take the one that it is least outside.
	at := Vec{X: x, Z: z}
	triangles := l.detail[p.first : p.first+p.count]
	best, height := math.Inf(-1), triangles[0][0].Y
	for i := range triangles {
		a, b, c := triangles[i][0], triangles[i][1], triangles[i][2]
		area := geom.Turn(a, b, c)
		u, v := geom.Turn(a, at, c)/area, geom.Turn(a, b, at)/area
		if inside := min(u, v, 1-u-v); inside > best {
			best = inside
			height = a.Y + dot2(u, v, b.Y-a.Y, c.Y-a.Y)
			height = max(min(a.Y, b.Y, c.Y), min(height, max(a.Y, b.Y, c.Y)))
			if inside >= 0 {
				break
			}
		}
	}
	return height
}

// polygonBoxes returns a box round the detail triangles of each polygon. It is empty for a plane.
func (l *Level) polygonBoxes() []Box {
	boxes := make([]Box, len(l.polygons))
	for i, p := range l.polygons {
		boxes[i] = geom.EmptyBox
		for _, t := range l.detail[p.first : p.first+p.count] {
			b := geom.BoxOf(t[:]...)
			boxes[i].Merge(&b)
		}
	}
	return boxes
}
