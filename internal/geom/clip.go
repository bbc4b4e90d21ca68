package geom

import "math"

// Split divides a convex outline where a value, linear in plan, is 0. A corner whose value is
// within slack of 0 is on the cut. A side is nil if it has no corner past that; an outline that
// lies wholly on the cut is above.
func Split(corners []Vec, slack float64, value func(Vec) float64) (below, above []Vec) {
	values := make([]float64, len(corners))
	least, most := 0.0, 0.0
	for i, p := range corners {
		if v := value(p); math.Abs(v) > slack {
			values[i], least, most = v, min(least, v), max(most, v)
		}
	}
	if least == 0 {
		return nil, corners
	}
	if most == 0 {
		return corners, nil
	}
	for i, p := range corners {
		next := (i + 1) % len(corners)
		v, w := values[i], values[next]
		if v <= 0 {
			below = append(below, p)
		}
		if v >= 0 {
			above = append(above, p)
		}
		if opposite(v, w) {
			q := p.Lerp(corners[next], v/(v-w))
			below, above = append(below, q), append(above, q)
		}
	}
	return below, above
}

// Clip returns the part of one convex outline that is inside another, or nil, and the
// rest of it as convex outlines.
func Clip(corners, by []Vec, slack float64) (inside []Vec, outside [][]Vec) {
	inside = corners
	for i, a := range by {
		_, b := Neighbours(by, i)
		var out []Vec
		out, inside = Split(inside, slack*a.DistXZ(b), func(p Vec) float64 { return Turn(a, b, p) })
		if inside == nil {
			return nil, [][]Vec{corners}
		}
		if out != nil {
			outside = append(outside, out)
		}
	}
	return inside, outside
}

// A PlanAxis is X or Z.
type PlanAxis bool

// The axes of the plan.
const (
	AlongX PlanAxis = false
	AlongZ PlanAxis = true
)

// Of returns the coordinate of v along the axis.
func (a PlanAxis) Of(v Vec) float64 {
	if a == AlongZ {
		return v.Z
	}
	return v.X
}

// SplitAt divides a convex outline where axis equals at. A side is nil if no corner is further than
// tolerance into it. The cut goes through a corner that is within tolerance, so it makes no sliver.
//
// Unlike [Split], it gives outlines that share an edge the same new corner, bit for bit, and the two
// sides share only the cut. Cells are joined by comparing their corners, which needs both.
func SplitAt(outline []Vec, axis PlanAxis, at, tolerance float64) (low, high []Vec) {
	first, last := 0, 0 // the lowest and the highest corner
	for i, p := range outline {
		if axis.Of(p) < axis.Of(outline[first]) {
			first = i
		}
		if axis.Of(p) > axis.Of(outline[last]) {
			last = i
		}
	}
	if axis.Of(outline[first])-at >= -tolerance {
		return nil, outline
	}
	if axis.Of(outline[last])-at <= tolerance {
		return outline, nil
	}
	// Going round from the lowest corner, the outline crosses the line once each way.
	n := len(outline)
	if last < first {
		last += n
	}
	corner := func(i int) Vec { return outline[i%n] }
	cross := func(from, to int, sign float64) (before int, p Vec, after int) {
		i := from
		for i+1 < to && sign*(axis.Of(corner(i+1))-at) < 0 {
			i++
		}
		a, b := corner(i), corner(i+1)
		offA, offB := math.Abs(axis.Of(a)-at), math.Abs(axis.Of(b)-at)
		switch {
		case offA <= tolerance && offA < offB:
			return i - 1, a, i + 1
		case offB <= tolerance:
			return i, b, i + 2
		}
		return i, intersect(a, b, axis, at), i + 1
	}
	lowEnd, up, highStart := cross(first, last, 1)
	highEnd, down, lowStart := cross(last, first+n, -1)
	arc := func(start Vec, from, to int, end Vec) []Vec {
		out := append(make([]Vec, 0, to-from+3), start)
		for i := from; i <= to; i++ {
			out = append(out, corner(i))
		}
		return append(out, end)
	}
	return arc(down, lowStart, lowEnd+n, up), arc(up, highStart, highEnd, down)
}

// intersect returns the point of a-b where axis equals at, whichever end is given first.
func intersect(a, b Vec, axis PlanAxis, at float64) Vec {
	if axis.Of(b) < axis.Of(a) {
		a, b = b, a
	}
	p := a.Lerp(b, (at-axis.Of(a))/(axis.Of(b)-axis.Of(a)))
	if axis == AlongZ {
		p.Z = at
	} else {
		p.X = at
	}
	return p
}
