//go:build !purego

package route

import "golang.org/x/sys/cpu"

// narrow is narrowSlowly, bit for bit.
func narrow(dst []float32, values []float64, plus, least float32) {
	if !cpu.X86.HasAVX2 || len(values) < 4 {
		narrowSlowly(dst, values, plus, least)
		return
	}
	narrowAVX2(&dst[:len(values)][0], &values[0], len(values), maxAvoid, plus, least)
}

//go:noescape
func narrowAVX2(dst *float32, values *float64, count int, most float64, plus, least float32)
