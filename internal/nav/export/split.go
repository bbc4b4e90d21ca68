package export

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// cut divides a face along a line. Either part may have no corners. New corners are exactly on the line.
func (f face) cut(axis geom.PlanAxis, at float64) (low, high face) {
	low.polygon, high.polygon = f.polygon, f.polygon
	b := geom.BoxOf(f.outline()...)
	if axis.Of(b.Max) <= at {
		return f, high
	} else if axis.Of(b.Min) >= at {
		return low, f
	}
	for i, c := range f.corners {
		a, b := f.side(i)
		from, to := axis.Of(a)-at, axis.Of(b)-at
		crossing := a
		if from*to < 0 {
			crossing = onLine(a.Lerp(b, from/(from-to)), axis, at)
		}
		for part, sign := range [2]float64{-1, 1} {
			corners := &[2]*face{&low, &high}[part].corners
			switch from, to := sign*from, sign*to; {
			case from > 0 && to < 0:
				*corners = append(*corners, c, corner{crossing, f.polygon})
			case from == 0 && to < 0:
				*corners = append(*corners, corner{a, f.polygon})
			case from >= 0:
				*corners = append(*corners, c)
			case to > 0:
				*corners = append(*corners, corner{crossing, c.across})
			}
		}
	}
	return low, high
}

func onLine(p geom.Vec, axis geom.PlanAxis, at float64) geom.Vec {
	if axis == geom.AlongX {
		p.X = at
	} else {
		p.Z = at
	}
	return p
}

// appendSplit appends parts of a face that have no more than most corners. It adds no corner.
func appendSplit(dst []face, f face, most int) []face {
	n := len(f.corners)
	if n <= most {
		return append(dst, f)
	}
	// swept[i] is twice the area of the fan from corner 0 as far as corner i.
	swept := make([]float64, n)
	for i := 2; i < n; i++ {
		swept[i] = swept[i-1] + geom.Turn(f.corners[0].at, f.corners[i-1].at, f.corners[i].at)
	}
	// Of the diagonals that leave an area on both sides, take one that gives the fewest parts, and the thickest.
	parts := func(corners int) int { return (corners - 2 + most - 3) / (most - 2) }
	from, to, best := 0, n/2, math.Inf(-1)
	for i := range n {
		for k := i + 2; k < n && k-i < n-1; k++ {
			a, b := f.corners[i].at, f.corners[k].at
			inner := swept[k] - swept[i] - geom.Turn(f.corners[0].at, a, b)
			score := min(inner, swept[n-1]-inner) / b.Sub(a).XZ().LenSquared()
			if score > 1e-4 && parts(k-i+1)+parts(n-k+i+1) == parts(n) {
				score = float64(score * 8)
			}
			if score > best {
				from, to, best = i, k, score
			}
		}
	}
	for _, corners := range [2][]corner{slices.Clone(f.corners[from : to+1]), slices.Concat(f.corners[to:], f.corners[:from+1])} {
		corners[len(corners)-1].across = f.polygon
		dst = appendSplit(dst, face{f.polygon, corners}, most)
	}
	return dst
}
