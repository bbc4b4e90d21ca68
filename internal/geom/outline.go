package geom

import (
	"math"
	"slices"
)

// An Outline is a face laid flat, to be cut into convex parts. It may be concave. Setting it again
// reuses its memory.
type Outline struct {
	// Work counts the corners that ClipEar has looked at, so that a caller can bound it.
	Work int

	corners []Vec
	flat    []Vec2 // by corner
}

// SetPlan makes the outline that of a face as seen from above.
func (o *Outline) SetPlan(corners []Vec) {
	o.corners, o.flat = append(o.corners[:0], corners...), o.flat[:0]
	for _, p := range corners {
		o.flat = append(o.flat, p.XZ())
	}
}

// SetFacing makes the outline that of a face as seen along the main axis of its normal, so that it
// runs anticlockwise. A corner that repeats the one before is left out.
func (o *Outline) SetFacing(corners []Vec) {
	n := Normal(corners)
	o.corners, o.flat = slices.Compact(append(o.corners[:0], corners...)), o.flat[:0]
	if last := len(o.corners) - 1; last > 0 && o.corners[0] == o.corners[last] {
		o.corners = o.corners[:last]
	}
	for _, p := range o.corners {
		u, v, facing := p.X, p.Y, n.Z
		if math.Abs(n.X) > math.Abs(facing) {
			u, v, facing = p.Y, p.Z, n.X
		}
		if math.Abs(n.Y) > math.Abs(facing) {
			u, v, facing = p.Z, p.X, n.Y
		}
		if facing < 0 {
			u, v = v, u
		}
		o.flat = append(o.flat, Vec2{u, v})
	}
}

// Corners returns the corners that have not been clipped off.
func (o *Outline) Corners() []Vec { return o.corners }

// IsConcave reports whether any corner points inward.
func (o *Outline) IsConcave() bool {
	for i, p := range o.flat {
		if before, after := Neighbours(o.flat, i); turn2(before, p, after) < 0 {
			return true
		}
	}
	return false
}

// ClipEar cuts the first ear off a simple, anticlockwise outline, going round from a corner, and
// returns it with the index that its tip had. If straight is set, a corner that lies on a line
// with its neighbours is an ear too, with no area.
func (o *Outline) ClipEar(from int, straight bool) (ear [3]Vec, tip int, found bool) {
	n := len(o.corners)
	for i := from; n >= 3 && i < from+n; i++ {
		o.Work += n
		if tip = i % n; o.isEar(tip, straight) {
			before, after := Neighbours(o.corners, tip)
			ear = [3]Vec{before, o.corners[tip], after}
			o.corners, o.flat = slices.Delete(o.corners, tip, tip+1), slices.Delete(o.flat, tip, tip+1)
			return ear, tip, true
		}
	}
	return ear, 0, false
}

func (o *Outline) isEar(tip int, straight bool) bool {
	b := o.flat[tip]
	a, c := Neighbours(o.flat, tip)
	if bend := turn2(a, b, c); bend <= 0 {
		return bend == 0 && straight
	}
	return !slices.ContainsFunc(o.flat, func(p Vec2) bool {
		return p != a && p != b && p != c && turn2(a, b, p) >= 0 && turn2(b, c, p) >= 0 && turn2(c, a, p) >= 0
	})
}

// turn2 is [Turn] for points that are flat already.
func turn2(a, b, c Vec2) float64 { return b.Sub(a).Cross(c.Sub(a)) }
