// Package detmath has the functions of package math whose last bit depends on the processor, in
// forms that give the same bits everywhere. They use only operations that IEEE 754 defines exactly,
// and float64(a*b) keeps the compiler from fusing a product with a sum.
package detmath

import "math"

// Exp2 returns 2^x, for x between -1075 and 1025.
//
// It takes out the nearest whole power, and finds e^r for the rest by fdlibm's method:
// e^r = 1 + r + r*c/(2-c), where c is r less a minimax polynomial in r squared.
func Exp2(x float64) float64 {
	const ln2Head, ln2Tail = 0x1.62e42feep-1, 0x1.a39ef35793c76p-33
	whole := math.Trunc(x + math.Copysign(0.5, x))
	head, tail := float64((x-whole)*ln2Head), float64((x-whole)*ln2Tail)
	r := head + tail
	square, sum := r*r, 0.0
	for _, coefficient := range &expCoefficients {
		sum = float64(square * (coefficient + sum))
	}
	c := r - sum
	return math.Ldexp(1+(head+(tail+r*c/(2-c))), int(whole))
}

// expCoefficients are those of r^10, r^8 and so on down to r^2.
var expCoefficients = [...]float64{
	0x1.6376972bea4d0p-25, -0x1.bbd41c5d26bf1p-20, 0x1.1566aaf25de2cp-14, -0x1.6c16c16bebd93p-9, 0x1.5555555555555p-3,
}

// Pow returns x^y for finite x and y, or NaN if that has no real value.
func Pow(x, y float64) float64 {
	whole, fraction := math.Modf(y)
	switch {
	case fraction == 0 || x == 0 || math.Abs(y) == 0.5:
		return math.Pow(x, y) // which takes only products, a quotient or a square root for these
	case x < 0:
		return math.NaN()
	}
	return math.Pow(x, whole) * Exp2(float64(fraction*log2(x)))
}

// UnitPow returns x^n for x in [0, 1] and n in (0, 1000], within 1e-7 of it. Its last digits differ
// from those of Pow, and the weights in stored layers were rounded from them.
func UnitPow(x, n float64) float64 {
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

// log2 returns the binary logarithm of a finite x above 0.
func log2(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = m+m, exponent-1
	}
	// ln m = 2 (s + s^3/3 + s^5/5 + ...), and s is within 0.18 of 0.
	s := (m - 1) / (m + 1)
	square, sum := s*s, 0.0
	for _, coefficient := range &logCoefficients {
		sum = coefficient + float64(square*sum)
	}
	return float64(exponent) + float64(s*sum*(2/math.Ln2))
}

var logCoefficients = [...]float64{1. / 21, 1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1}

// Sincos returns the sine and cosine of an angle of 0 to 360 degrees.
func Sincos(degrees float64) (sin, cos float64) {
	quarter := int(degrees / 90)
	radians := (degrees - float64(90*quarter)) * (math.Pi / 180)
	// Sum the series of e^(i radians).
	cos = 1
	for k, re, im := 1.0, 1.0, 0.0; k <= 22; k++ {
		re, im = -im*radians/k, re*radians/k
		cos, sin = cos+re, sin+im
	}
	for range quarter {
		cos, sin = -sin, cos
	}
	return sin, cos
}

// Tan returns the tangent of an angle of 0 to 90 degrees.
func Tan(degrees float64) float64 { return sin(degrees) / sin(90-degrees) }

// Bearing returns the angle of a direction, from 0 to 360 degrees, within a thousandth of a degree.
// It is 0 along +x and 90 along +z. The direction must not be zero.
func Bearing(x, z float64) float64 {
	across, along := math.Abs(z), math.Abs(x)
	t := min(across, along) / max(across, along)
	square, sum := t*t, 0.0
	for _, coefficient := range [...]float64{0.0208351, -0.0851330, 0.1801410, -0.3302995, 0.9998660} {
		sum = float64(sum*square) + coefficient
	}
	degrees := float64(sum * t * (180 / math.Pi))
	if across > along {
		degrees = 90 - degrees
	}
	if x < 0 {
		degrees = 180 - degrees
	}
	if z < 0 {
		degrees = 360 - degrees
	}
	return degrees
}

// sin sums the Taylor series, from its smallest term.
func sin(degrees float64) float64 {
	x, sum := degrees*(math.Pi/180), 1.0
	for k := 24.0; k > 0; k -= 2 {
		sum = 1 - x*x*sum/(k*(k+1))
	}
	return x * sum
}
