package influence

import "math"

// An angle is a direction in plan. It rises to the left, and wraps round as its
// integer does, so beams are cut and joined by plain integer comparisons. It is
// measured along a diamond and not a circle, which takes one division and no
// trigonometry: a radian is between half a quarterTurn and a whole one.
type angle uint32

const (
	quarterTurn = 1 << 30
	// slack is by how much a point may miss a beam and still be lit: one or two
	// thousandths of a radian.
	slack = quarterTurn >> 10
	// hair is the most that rounding can make of no angle at all.
	hair = 64
)

// angleOf returns the direction of p, and the angle that a short length of 1,
// at p and across the line to it, takes up.
func angleOf(p flat) (a angle, perUnit float64) {
	perUnit = quarterTurn / (math.Abs(p.x) + math.Abs(p.z) + 1e-9)
	above := quarterTurn - int64(p.x*perUnit)
	below := int64(math.Float64bits(p.z)) >> 63 // all ones, or none
	return angle((above ^ below) - below), perUnit
}

// from returns how far a is to the left of origin, within half a turn.
func (a angle) from(origin angle) int64 { return int64(int32(a - origin)) }

// A wedge is the directions from lo, turning left, to lo+width.
type wedge struct {
	lo, width angle
}

// everywhere is the wedge that holds all directions.
var everywhere = wedge{width: math.MaxUint32}

// wedgeAbout returns the wedge from lo to hi, both counted from origin.
func wedgeAbout(origin angle, lo, hi int64) wedge {
	return wedge{origin + angle(lo), angle(hi - lo)}
}

// lights reports whether p is in w, or misses it by no more than the slack and
// a short length.
func (w wedge) lights(p flat, length float64) bool {
	a, perUnit := angleOf(p)
	room := slack + int64(length*perUnit)
	return int64(a-w.lo+angle(room)) <= int64(w.width)+2*room
}
