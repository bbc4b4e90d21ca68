package geom

import "math"

// A Box is an axis-aligned volume that includes its faces.
type Box struct{ Min, Max Vec }

// EmptyBox contains nothing, and adds nothing to a union.
var EmptyBox = Box{
	Min: Vec{math.Inf(1), math.Inf(1), math.Inf(1)},
	Max: Vec{math.Inf(-1), math.Inf(-1), math.Inf(-1)},
}

// Overlaps reports whether b and c share a point.
func (b Box) Overlaps(c Box) bool {
	return b.Min.X <= c.Max.X && c.Min.X <= b.Max.X &&
		b.Min.Z <= c.Max.Z && c.Min.Z <= b.Max.Z &&
		b.Min.Y <= c.Max.Y && c.Min.Y <= b.Max.Y
}

// Meets reports whether the segment between two points touches the box.
func (b Box) Meets(p, q Vec) bool {
	_, _, meets := b.Clip(p, q)
	return meets
}

// Clip returns the shares of the way from p to q between which the segment is in the box.
func (b Box) Clip(p, q Vec) (enter, leave float64, meets bool) {
	enter, leave = 0, 1
	clip := func(from, to, low, high float64) bool {
		if max(from, to) < low || min(from, to) > high {
			return false
		}
		if from != to {
			t0, t1 := (low-from)/(to-from), (high-from)/(to-from)
			enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
		}
		return enter <= leave
	}
	meets = clip(p.X, q.X, b.Min.X, b.Max.X) && clip(p.Z, q.Z, b.Min.Z, b.Max.Z) && clip(p.Y, q.Y, b.Min.Y, b.Max.Y)
	return enter, leave, meets
}

// Centre returns the middle of b.
func (b Box) Centre() Vec { return b.Min.Lerp(b.Max, 0.5) }

// Include grows b to hold p.
func (b *Box) Include(p Vec) {
	b.Min = Vec{min(b.Min.X, p.X), min(b.Min.Y, p.Y), min(b.Min.Z, p.Z)}
	b.Max = Vec{max(b.Max.X, p.X), max(b.Max.Y, p.Y), max(b.Max.Z, p.Z)}
}

// Merge grows b to hold c.
func (b *Box) Merge(c *Box) {
	b.Min = Vec{min(b.Min.X, c.Min.X), min(b.Min.Y, c.Min.Y), min(b.Min.Z, c.Min.Z)}
	b.Max = Vec{max(b.Max.X, c.Max.X), max(b.Max.Y, c.Max.Y), max(b.Max.Z, c.Max.Z)}
}

// Grown returns b with room added in plan and in height.
func (b Box) Grown(side, vertical float64) Box {
	room := Vec{float64(side), float64(vertical), float64(side)} // they are often products, which must not be fused with the sums
	return Box{b.Min.Sub(room), b.Max.Add(room)}
}

// BoxOf returns the least box that holds the points.
func BoxOf(points ...Vec) Box {
	b := EmptyBox
	for _, p := range points {
		b.Include(p)
	}
	return b
}
