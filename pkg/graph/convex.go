package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// divide splits a convex outline where a value, linear in plan, is 0. A corner whose value is
// within slack of 0 is on the cut. A side is nil if it has no corner past that; an outline that
// lies wholly on the cut is above.
func divide(corners []Vec, slack float64, value func(Vec) float64) (below, above []Vec) {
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
		if (v < 0 && w > 0) || (v > 0 && w < 0) {
			q := p.Lerp(corners[next], v/(v-w))
			below, above = append(below, q), append(above, q)
		}
	}
	return below, above
}

// divideByOutline returns the part of one convex outline that is inside another, or nil, and the
// rest of it as convex outlines.
func divideByOutline(corners, by []Vec, slack float64) (inside []Vec, outside [][]Vec) {
	inside = corners
	for i, a := range by {
		_, b := around(by, i)
		var out []Vec
		out, inside = divide(inside, slack*a.DistXZ(b), func(p Vec) float64 { return geom.Turn(a, b, p) })
		if inside == nil {
			return nil, [][]Vec{corners}
		}
		if out != nil {
			outside = append(outside, out)
		}
	}
	return inside, outside
}

// withoutRepeats leaves out each corner that is within tolerance of the one before, in plan.
func withoutRepeats(corners []Vec, tolerance float64) []Vec {
	var kept []Vec
	for _, p := range corners {
		if len(kept) == 0 || p.DistXZ(kept[len(kept)-1]) > tolerance {
			kept = append(kept, p)
		}
	}
	for len(kept) > 1 && kept[0].DistXZ(kept[len(kept)-1]) <= tolerance {
		kept = kept[:len(kept)-1]
	}
	return kept
}

// keepsOut reports whether convex outline a has an edge that no corner of b is more than depth inside of.
func keepsOut(a, b []Vec, depth float64) bool {
	from := a[len(a)-1]
	for _, to := range a {
		limit := depth * from.DistXZ(to)
		if !slices.ContainsFunc(b, func(p Vec) bool { return geom.Turn(from, to, p) > limit }) {
			return true
		}
		from = to
	}
	return false
}
