package snapshot

import (
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Unit is the value of 1 in a layer's sums.
const Unit = 1.0 / (influence.WeightOne * influence.StrengthOne)

// forgetAfter is the number of half-lives after which any peak reads as 0.
const forgetAfter = 64

// A Layer is the influence of one kind and one faction. Its columns are
// indexed by node.
type Layer struct {
	// Sums holds the exact sum of weight times strength over the agents.
	Sums column.Column
	// HalfLife is 0 unless the kind fades. If it does, Peaks holds a past sum
	// and PeakTimes the world time, in milliseconds, at which it ended.
	HalfLife  time.Duration
	Peaks     column.Column
	PeakTimes column.Column
}

// Value returns the layer's value at a node at world time nowMS: its sum, or
// for a fading kind the larger of that and the faded past.
func (l *Layer) Value(n graph.NodeID, nowMS int64) float64 {
	sum := float64(float64(l.Sums.At(int(n))) * Unit)
	if l.HalfLife > 0 {
		sum = max(sum, l.Past(n, nowMS))
	}
	return sum
}

// Past returns what a fading layer remembers at a node.
func (l *Layer) Past(n graph.NodeID, nowMS int64) float64 {
	if peak := l.Peaks.At(int(n)); peak > 0 {
		return Fade(peak, nowMS-l.PeakTimes.At(int(n)), l.HalfLife) * Unit
	}
	return 0
}

// Fade returns what is left of a peak after ageMS, in the units of a sum.
// Less than 1, the smallest sum there is, counts as nothing.
func Fade(peak, ageMS int64, halfLife time.Duration) float64 {
	halvings := float64(ageMS) / (halfLife.Seconds() * 1000)
	if halvings >= forgetAfter {
		return 0
	}
	left := float64(peak) * detmath.Exp2(-halvings)
	if left < 1 {
		return 0
	}
	return left
}

// A Map is a named working map as one faction reads it. Its column is indexed
// by node and holds the bits of float32 values.
type Map struct{ Bits column.Column }

// Value returns the map's value at a node.
func (m Map) Value(n graph.NodeID) float64 {
	return float64(math.Float32frombits(uint32(m.Bits.At(int(n)))))
}

// MapBits returns what a Map's column holds for v, which must not be NaN.
func MapBits(v float64) int64 {
	f := float32(max(-math.MaxFloat32, min(v, math.MaxFloat32)))
	if f == 0 {
		return 0 // negative zero too
	}
	return int64(math.Float32bits(f))
}
