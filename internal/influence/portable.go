package influence

import "math"

// Package math's Pow, Sin and Cos may differ in the last bit between
// architectures, which would be enough to round a weight the other way. These
// use only operations that IEEE 754 defines exactly. Here and throughout the
// package, float64(a*b) keeps the compiler from fusing the product with a sum.

// pow returns x^n for x in [0, 1] and n in (0, 1000], within 1e-7 of it.
func pow(x, n float64) float64 {
	whole := int(n)
	result := 1.0
	for square, k := x, whole; k > 0; k >>= 1 {
		if k&1 != 0 {
			result *= square
		}
		square *= square
	}
	// Each binary digit of the fraction stands for one more square root.
	fraction := n - float64(whole)
	if fraction > 0 && x == 0 {
		return 0
	}
	for digits := 0; fraction > 0 && digits < 28; digits++ {
		x = math.Sqrt(x)
		if fraction += fraction; fraction >= 1 {
			result *= x
			fraction--
		}
	}
	return float64(result)
}

// direction returns the unit vector at an angle of 0 to 360 degrees.
func direction(degrees float64) flat {
	quarter := int(degrees / 90)
	radians := (degrees - float64(90*quarter)) * (math.Pi / 180)
	// Sum the series of e^(i radians).
	sum, term := flat{1, 0}, flat{1, 0}
	for k := 1.0; k <= 22; k++ {
		term = flat{-term.z * radians / k, term.x * radians / k}
		sum = flat{sum.x + term.x, sum.z + term.z}
	}
	for range quarter {
		sum = flat{-sum.z, sum.x}
	}
	return sum
}

// A flat is a point or direction in plan.
type flat struct{ x, z float64 }

func (a flat) sub(b flat) flat { return flat{a.x - b.x, a.z - b.z} }

func (a flat) dot(b flat) float64 { return float64(a.x*b.x) + float64(a.z*b.z) }

// cross is positive when b lies to the left of a.
func (a flat) cross(b flat) float64 { return float64(a.x*b.z) - float64(a.z*b.x) }
