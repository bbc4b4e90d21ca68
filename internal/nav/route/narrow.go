package route

import "math"

var negativeZero = math.Float32frombits(1 << 31) // adding it changes no bit

// storeCapped sets dst to some of a field's values, as they are stored.
func storeCapped(dst []float32, values []float64) { narrow(dst, values, negativeZero, -maxAvoid) }

// storeRates sets dst to the rates under some of a field's values.
func storeRates(dst []float32, values []float64) { narrow(dst, values, 1, minRate) }

func narrowSlowly(dst []float32, values []float64, plus, least float32) {
	dst = dst[:len(values)]
	for i, v := range values {
		if dst[i] = capped(v) + plus; dst[i] < least {
			dst[i] = least
		}
	}
}
