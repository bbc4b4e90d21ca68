//go:build !amd64 || purego

package route

func narrow(dst []float32, values []float64, plus, least float32) {
	narrowSlowly(dst, values, plus, least)
}
