// Package erode takes from a convex polygon all that is within a radius of some walls, and divides
// the rest into a few convex polygons. Everything is in plan.
package erode

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Label says what is beyond an edge. Those that are not negative are the caller's own.
type Label int32

// Wall is the label of an edge with nothing beyond it. Those below it are of cuts between two parts.
const Wall Label = -1

// IsCut reports whether an edge may lead to other parts of the same polygon.
func (l Label) IsCut() bool { return l < Wall }

// Twin returns the label of the other side of a cut.
func (l Label) Twin() Label { return l ^ 1 }

// A Corner begins an edge of a polygon, which has the polygon on its left.
type Corner struct {
	At    geom.Vec2
	Label Label
}

// A Polygon is a ring of corners.
type Polygon []Corner

func (p Polygon) at(i int) geom.Vec2 { return p[(i+len(p))%len(p)].At }

func (p Polygon) area() (sum float64) {
	for i := 2; i < len(p); i++ {
		sum += p[i-1].At.Sub(p[0].At).Cross(p[i].At.Sub(p[0].At))
	}
	return sum / 2
}

// A Segment is a wall, which has the ground on its left.
type Segment struct{ A, B geom.Vec2 }

// An Eroder reuses its memory between polygons.
type Eroder struct {
	Radius float64
	// Excess is how much further than Radius the result may keep from a corner.
	Excess float64
	// Slack is how close points must be to count as one. Seam is the size of a flaw in the ground.
	Slack, Seam float64

	lastCut Label
	capsule []geom.HalfPlane
	values  []float64
	corners []Corner // of the polygons that are being worked on
	edges   []Edge
}

// Erode returns the convex parts of a polygon that are clear of the walls, in memory of their own.
func (e *Eroder) Erode(p Polygon, walls []Segment) []Polygon {
	e.lastCut, e.corners = Wall-1, e.corners[:0]
	box := geom.EmptyBox
	for _, c := range p {
		box.Include(c.At.At(0))
	}
	box = box.Grown(e.Radius+e.Excess+e.Seam, 0)
	parts := []Polygon{p}
	var next []Polygon
	for i, w := range walls {
		if len(parts) == 0 || !box.Meets(w.A.At(0), w.B.At(0)) || !e.setCapsule(walls, i) {
			continue
		}
		next = next[:0]
		for _, part := range parts {
			next = e.appendOutside(next, part)
		}
		parts, next = next, parts
	}
	if len(parts) > 1 {
		parts = e.simplified(parts)
	}
	all := slices.Concat(parts...)
	for i, part := range parts {
		parts[i], all = all[:len(part):len(part)], all[len(part):]
	}
	return slices.Clone(parts)
}

func direction(a, b geom.Vec2) geom.Vec2 { return b.Sub(a).Scale(1 / a.Dist(b)) }

// setCapsule sets e.capsule to the convex ground that a wall takes: the strip in front of it, and
// its half of the wedge at each corner that juts out. It reports whether the wall counts.
func (e *Eroder) setCapsule(walls []Segment, index int) bool {
	w := walls[index]
	if w.A.Within(w.B, e.Slack) {
		return false
	}
	var before, after struct {
		count int
		along geom.Vec2
	}
	for i, other := range walls {
		if i == index || other.A.Within(other.B, e.Slack) {
			continue
		}
		if other.B.Within(w.A, e.Slack/2) {
			before.count, before.along = before.count+1, direction(other.A, other.B)
		}
		if other.A.Within(w.B, e.Slack/2) {
			after.count, after.along = after.count+1, direction(other.A, other.B)
		}
	}
	if before.count+after.count == 0 && w.A.Within(w.B, e.Seam) {
		return false // it is a crack where polygons meet
	}
	along := direction(w.A, w.B)
	front := along.Left()
	// middle returns the direction from an end in which the wall's share of the wedge ends.
	middle := func(count int, other, outward geom.Vec2) geom.Vec2 {
		sum := front.Add(other.Left())
		switch {
		case count != 1 || sum.LenSquared() < 1e-6:
			return outward
		case sum.Dot(outward) <= 0:
			return front
		}
		return sum.Scale(1 / sum.Len())
	}
	first, last := middle(before.count, before.along, along.Scale(-1)), middle(after.count, after.along, along)
	e.capsule = e.capsule[:0]
	e.bound(front, w.A, e.Radius)
	e.round(w.A, front, first)
	e.round(w.B, front, last)
	e.bound(first.Left(), w.A, 0)
	e.bound(last.Left().Scale(-1), w.B, 0)
	e.bound(front.Scale(-1), w.A, e.Seam)
	return true
}

func (e *Eroder) bound(normal, through geom.Vec2, distance float64) {
	e.capsule = append(e.capsule, geom.HalfPlane{Normal: normal, Offset: normal.Dot(through) + distance})
}

// round adds the tangents that the circle round a corner needs from one direction, which has its own, to another.
func (e *Eroder) round(corner, from, to geom.Vec2) {
	if from.Dot(to)*(e.Radius+e.Excess) < e.Radius {
		e.roundBetween(corner, from, to)
		e.bound(to, corner, e.Radius)
	}
}

func (e *Eroder) roundBetween(corner, from, to geom.Vec2) {
	sum := from.Add(to)
	if middle := sum.Scale(1 / sum.Len()); from.Dot(middle)*(e.Radius+e.Excess) < e.Radius {
		e.roundBetween(corner, from, middle)
		e.bound(middle, corner, e.Radius)
		e.roundBetween(corner, middle, to)
	}
}

// appendOutside appends the parts of a convex polygon that are outside e.capsule.
func (e *Eroder) appendOutside(parts []Polygon, p Polygon) []Polygon {
	for i := range e.capsule {
		if least, _ := e.measure(p, &e.capsule[i]); least == 0 {
			return append(parts, p)
		}
	}
	first, inside := len(parts), p
	for i := range e.capsule {
		switch least, most := e.measure(inside, &e.capsule[i]); {
		case least == 0:
			return append(parts[:first], p)
		case most > 0:
			e.lastCut -= 2
			parts, inside = append(parts, e.half(inside, 1, e.lastCut)), e.half(inside, -1, e.lastCut.Twin())
		}
	}
	return parts
}

// measure sets e.values to how far each corner is outside a half-plane, and returns their range, which includes 0.
func (e *Eroder) measure(p Polygon, h *geom.HalfPlane) (least, most float64) {
	e.values = e.values[:0]
	for _, c := range p {
		v := h.Normal.Dot(c.At) - h.Offset
		if math.Abs(v) <= e.Slack {
			v = 0
		}
		e.values, least, most = append(e.values, v), min(least, v), max(most, v)
	}
	return least, most
}

// half returns the part of a polygon in which e.values have a sign, with a label on its new edge.
func (e *Eroder) half(p Polygon, sign float64, cut Label) Polygon {
	first := len(e.corners)
	for i, c := range p {
		next := (i + 1) % len(p)
		v, w := float64(sign*e.values[i]), float64(sign*e.values[next])
		switch {
		case v == 0 && w < 0:
			e.corners = append(e.corners, Corner{c.At, cut})
		case v >= 0:
			e.corners = append(e.corners, c)
		}
		if v > 0 && w < 0 {
			c.Label = cut
		} else if !(v < 0 && w > 0) {
			continue
		}
		e.corners = append(e.corners, Corner{c.At.Lerp(p[next].At, v/(v-w)), c.Label})
	}
	return slices.Clip(e.corners[first:])
}
