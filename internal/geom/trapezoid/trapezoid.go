// Package trapezoid fills the outlines that ear clipping cannot: those that touch or cross
// themselves. It sweeps a line across the outline, and keeps what the outline winds round.
package trapezoid

import (
	"cmp"
	"math"
	"slices"
)

// MaxCrossings is the most times that an outline may cross itself.
const MaxCrossings = 1024

// A Point is a corner of an outline, in the outline's plane.
type Point struct{ U, V float64 }

// A Place lies a share of the way from one corner of the outline to another.
type Place struct {
	From, To int
	Share    float64
}

func turn(a, b, c Point) float64 {
	return float64((b.U-a.U)*(c.V-a.V)) - float64((b.V-a.V)*(c.U-a.U))
}

func opposite(s, t float64) bool { return (s < 0 && t > 0) || (s > 0 && t < 0) }

// crossing returns the U at which a-b crosses c-d, if each has an end on either side of the other.
func crossing(a, b, c, d Point) (u float64, crosses bool) {
	if max(a.U, b.U) < min(c.U, d.U) || max(c.U, d.U) < min(a.U, b.U) ||
		max(a.V, b.V) < min(c.V, d.V) || max(c.V, d.V) < min(a.V, b.V) {
		return 0, false
	}
	s, t := turn(c, d, a), turn(c, d, b)
	if !opposite(s, t) || !opposite(turn(a, b, c), turn(a, b, d)) {
		return 0, false
	}
	return a.U + float64((b.U-a.U)*(s/(s-t))), true
}

// touches reports whether p is on a-b, but for rounding.
func touches(a, b, p Point) bool {
	u, v := b.U-a.U, b.V-a.V
	along, whole := float64(u*(p.U-a.U))+float64(v*(p.V-a.V)), float64(u*u)+float64(v*v)
	return along >= 0 && along <= whole && math.Abs(turn(a, b, p)) <= 1e-9*whole
}

// Simple reports whether an outline neither touches nor crosses itself.
func Simple(outline []Point) bool {
	n := len(outline)
	for i, a := range outline {
		b := outline[(i+1)%n]
		for k := 2; k < n; k++ {
			c := outline[(i+k)%n]
			if _, crosses := crossing(a, b, c, outline[(i+k+1)%n]); crosses || touches(a, b, c) {
				return false
			}
		}
	}
	return true
}

// An edge runs towards higher U.
type edge struct {
	from, to int
	winding  int     // 1 if the outline runs that way too, else -1
	v        float64 // in the middle of the present slab
}

// Fill returns trapezoids that cover, once each, the points that the outline winds round. Their
// corners run anticlockwise, and two of them may coincide. It is false past [MaxCrossings].
func Fill(outline []Point) (trapezoids [][4]Place, ok bool) {
	var edges []edge
	var stops []float64 // between two of these, no edge begins, ends or crosses another
	for i, a := range outline {
		stops = append(stops, a.U)
		if next := (i + 1) % len(outline); a.U < outline[next].U {
			edges = append(edges, edge{from: i, to: next, winding: 1})
		} else if a.U > outline[next].U {
			edges = append(edges, edge{from: next, to: i, winding: -1})
		}
	}
	for i, e := range edges {
		for _, f := range edges[:i] {
			if u, crosses := crossing(outline[e.from], outline[e.to], outline[f.from], outline[f.to]); crosses {
				stops = append(stops, u)
			}
		}
		if len(stops) > len(outline)+MaxCrossings {
			return nil, false
		}
	}
	slices.Sort(stops)
	stops = slices.Compact(stops)

	place := func(e edge, u float64) Place {
		return Place{e.from, e.to, (u - outline[e.from].U) / (outline[e.to].U - outline[e.from].U)}
	}
	var slab []edge
	var open map[[4]int]int // the last slab's trapezoids, by the edges below and above them
	for i := 1; i < len(stops); i++ {
		left, right := stops[i-1], stops[i]
		slab = slab[:0]
		for _, e := range edges {
			if a, b := outline[e.from], outline[e.to]; a.U <= left && b.U >= right {
				e.v = a.V + float64((b.V-a.V)*place(e, float64((left+right)/2)).Share)
				slab = append(slab, e)
			}
		}
		slices.SortStableFunc(slab, func(e, f edge) int { return cmp.Compare(e.v, f.v) })
		continued := map[[4]int]int{}
		var low edge
		winding := 0
		for _, high := range slab {
			if winding == 0 {
				low = high
			}
			if winding += high.winding; winding != 0 || high.v == low.v {
				continue
			}
			key := [4]int{low.from, low.to, high.from, high.to}
			index, found := open[key]
			if !found {
				index = len(trapezoids)
				trapezoids = append(trapezoids, [4]Place{0: place(low, left), 3: place(high, left)})
			}
			trapezoids[index][1], trapezoids[index][2] = place(low, right), place(high, right)
			continued[key] = index
		}
		open = continued
	}
	return trapezoids, true
}
