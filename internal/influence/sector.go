package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// An angle is a direction in plan. It rises to the left, and wraps round as its
// integer does, so beams are cut and joined by plain integer comparisons. It is
// measured along a diamond and not a circle, which takes one division and no
// trigonometry: a radian is between half a quarterTurn and a whole one.
type angle uint32

const (
	quarterTurn = 1 << 30
	// angleSlack is by how much a point may miss a beam and still count as in it: one or two
	// thousandths of a radian.
	angleSlack = quarterTurn >> 10
	// angleEpsilon is the most that rounding can make of no angle at all.
	angleEpsilon = 64
)

// angleOf returns the direction of p, and the angle that a short length of 1,
// at p and across the line to it, takes up.
func angleOf(p geom.Vec2) (a angle, perUnit float64) {
	perUnit = quarterTurn / (math.Abs(p.X) + math.Abs(p.Z) + 1e-9)
	above := quarterTurn - int64(p.X*perUnit)
	below := int64(math.Float64bits(p.Z)) >> 63 // all ones, or none
	return angle((above ^ below) - below), perUnit
}

// from returns how far a is to the left of origin, within half a turn.
func (a angle) from(origin angle) int64 { return int64(int32(a - origin)) }

// A sector is the directions from lo, turning left, to lo+width.
type sector struct {
	lo, width angle
}

// fullCircle is the sector that holds all directions.
var fullCircle = sector{width: math.MaxUint32}

// sectorAbout returns the sector from lo to hi, both counted from origin.
func sectorAbout(origin angle, lo, hi int64) sector {
	return sector{origin + angle(lo), angle(hi - lo)}
}

// contains reports whether p is in s, or misses it by no more than the slack and
// a short length.
func (s sector) contains(p geom.Vec2, length float64) bool {
	a, perUnit := angleOf(p)
	room := angleSlack + int64(length*perUnit)
	return int64(a-s.lo+angle(room)) <= int64(s.width)+2*room
}
