package geom

import (
	"math"
	"slices"
)

// Normal returns a normal whose length is twice the face's area.
func Normal(corners []Vec) Vec {
	var n Vec
	for i := 2; i < len(corners); i++ {
		n = n.Add(corners[i-1].Sub(corners[0]).Cross(corners[i].Sub(corners[0])))
	}
	return n
}

// AreaXZ returns the signed area of an outline in plan. It is positive if the outline is
// anticlockwise, which here means that its inside is on the left of each edge.
func AreaXZ(corners []Vec) float64 {
	sum := 0.0
	for i := 2; i < len(corners); i++ {
		sum += Turn(corners[0], corners[i-1], corners[i])
	}
	return float64(sum / 2)
}

// Neighbours returns the corners before and after corner i.
func Neighbours[P any](corners []P, i int) (before, after P) {
	n := len(corners)
	return corners[(i+n-1)%n], corners[(i+1)%n]
}

// IsConvex reports whether no corner of an anticlockwise outline is more than slack outside an edge.
// It also rules out an outline that doubles back along itself or goes round twice.
func IsConvex(corners []Vec, slack float64) bool {
	travel := 0.0
	for i, a := range corners {
		_, b := Neighbours(corners, i)
		travel += math.Abs(b.X - a.X)
		limit := -slack * a.DistXZ(b)
		if limit == 0 || slices.ContainsFunc(corners, func(p Vec) bool { return Turn(a, b, p) < limit }) {
			return false
		}
	}
	b := BoxOf(corners...)
	return travel < 3*(b.Max.X-b.Min.X)
}

// WithoutDents removes the corners that point inward. It fails if one is deeper than depth.
func WithoutDents(corners []Vec, depth float64) ([]Vec, bool) {
	kept := slices.Clone(corners)
	for i := 0; i < len(kept) && len(kept) > 3; i++ {
		before, after := Neighbours(kept, i)
		bend := Turn(before, kept[i], after)
		if bend >= 0 {
			continue
		}
		if -bend > depth*before.DistXZ(after) {
			return nil, false
		}
		kept = slices.Delete(kept, i, i+1)
		i = -1 // its neighbours may now point inward
	}
	return kept, true
}

// WithoutRepeats leaves out each corner that is within tolerance of the one before, in plan.
func WithoutRepeats(corners []Vec, tolerance float64) []Vec {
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

// OverlapXZ reports whether two convex outlines reach further than depth into each other in plan.
func OverlapXZ(a, b []Vec, depth float64) bool {
	return !separates(a, b, depth) && !separates(b, a, depth)
}

// separates reports whether outline a has an edge that no corner of b is more than depth inside of.
func separates(a, b []Vec, depth float64) bool {
	from := a[len(a)-1]
	for _, to := range a {
		limit := depth * from.DistXZ(to)
		if !slices.ContainsFunc(b, func(p Vec) bool { return Turn(from, to, p) > limit }) {
			return true
		}
		from = to
	}
	return false
}

// AppendFan appends the triangles of a convex outline, all of which have its first corner.
func AppendFan(dst [][3]Vec, corners []Vec) [][3]Vec {
	for i := 2; i < len(corners); i++ {
		dst = append(dst, [3]Vec{corners[0], corners[i-1], corners[i]})
	}
	return dst
}
