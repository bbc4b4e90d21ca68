package geom

import (
	"cmp"
	"math"
	"slices"
)

// MaxCrossings is the most times that an outline may cross itself.
const MaxCrossings = 1024

func opposite(s, t float64) bool { return (s < 0 && t > 0) || (s > 0 && t < 0) }

// crossing returns the X at which a-b crosses c-d, if each has an end on either side of the other.
func crossing(a, b, c, d Vec2) (x float64, crosses bool) {
	if max(a.X, b.X) < min(c.X, d.X) || max(c.X, d.X) < min(a.X, b.X) ||
		max(a.Z, b.Z) < min(c.Z, d.Z) || max(c.Z, d.Z) < min(a.Z, b.Z) {
		return 0, false
	}
	s, t := turn2(c, d, a), turn2(c, d, b)
	if !opposite(s, t) || !opposite(turn2(a, b, c), turn2(a, b, d)) {
		return 0, false
	}
	return a.X + float64((b.X-a.X)*(s/(s-t))), true
}

// touches reports whether p is on a-b, but for rounding.
func touches(a, b, p Vec2) bool {
	way := b.Sub(a)
	along, whole := way.Dot(p.Sub(a)), way.Dot(way)
	return along >= 0 && along <= whole && math.Abs(turn2(a, b, p)) <= 1e-9*whole
}

// IsSimple reports whether the outline neither touches nor crosses itself.
func (o *Outline) IsSimple() bool {
	outline := o.flat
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

// A sweepEdge runs towards higher X.
type sweepEdge struct {
	from, to int
	winding  int     // 1 if the outline runs that way too, else -1
	z        float64 // in the middle of the present slab
}

// Trapezoids fills the outlines that ear clipping cannot: those that touch or cross themselves.
// It sweeps a line across, and covers once each point that the outline winds round. The trapezoids'
// corners run anticlockwise, and two of them may coincide. It is false past [MaxCrossings].
func (o *Outline) Trapezoids() (trapezoids [][4]Vec, ok bool) {
	outline := o.flat
	var edges []sweepEdge
	var stops []float64 // between two of these, no edge begins, ends or crosses another
	for i, a := range outline {
		stops = append(stops, a.X)
		if next := (i + 1) % len(outline); a.X < outline[next].X {
			edges = append(edges, sweepEdge{from: i, to: next, winding: 1})
		} else if a.X > outline[next].X {
			edges = append(edges, sweepEdge{from: next, to: i, winding: -1})
		}
	}
	for i, e := range edges {
		for _, f := range edges[:i] {
			if x, crosses := crossing(outline[e.from], outline[e.to], outline[f.from], outline[f.to]); crosses {
				stops = append(stops, x)
			}
		}
		if len(stops) > len(outline)+MaxCrossings {
			return nil, false
		}
	}
	slices.Sort(stops)
	stops = slices.Compact(stops)

	share := func(e sweepEdge, x float64) float64 {
		return (x - outline[e.from].X) / (outline[e.to].X - outline[e.from].X)
	}
	place := func(e sweepEdge, x float64) Vec { return o.corners[e.from].Lerp(o.corners[e.to], share(e, x)) }
	var slab []sweepEdge
	var open map[[4]int]int // the last slab's trapezoids, by the edges below and above them
	for i := 1; i < len(stops); i++ {
		left, right := stops[i-1], stops[i]
		slab = slab[:0]
		for _, e := range edges {
			if a, b := outline[e.from], outline[e.to]; a.X <= left && b.X >= right {
				e.z = a.Lerp(b, share(e, float64((left+right)/2))).Z
				slab = append(slab, e)
			}
		}
		slices.SortStableFunc(slab, func(e, f sweepEdge) int { return cmp.Compare(e.z, f.z) })
		continued := map[[4]int]int{}
		var low sweepEdge
		winding := 0
		for _, high := range slab {
			if winding == 0 {
				low = high
			}
			if winding += high.winding; winding != 0 || high.z == low.z {
				continue
			}
			key := [4]int{low.from, low.to, high.from, high.to}
			index, found := open[key]
			if !found {
				index = len(trapezoids)
				trapezoids = append(trapezoids, [4]Vec{0: place(low, left), 3: place(high, left)})
			}
			trapezoids[index][1], trapezoids[index][2] = place(low, right), place(high, right)
			continued[key] = index
		}
		open = continued
	}
	return trapezoids, true
}
