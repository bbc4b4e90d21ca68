//go:build !purego

package formula

import "golang.org/x/sys/cpu"

// lanes is how many values an instruction takes.
const lanes = 4

// binaryInLanes is binary, bit for bit, for as many of the first values as it returns.
func binaryInLanes(op opcode, a, b []float64) (done int) {
	if done = len(a) &^ (lanes - 1); done == 0 || !cpu.X86.HasAVX2 || op == opPow || op > opMax {
		return 0
	}
	binaryAVX2(op, &a[0], &b[:done][0], done, MaxValue)
	return done
}

// fillInLanes sets as many of the first values as it returns.
func fillInLanes(a []float64, value float64) (done int) {
	if done = len(a) &^ (lanes - 1); done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	fillAVX2(&a[0], done, value)
	return done
}

//go:noescape
func binaryAVX2(op opcode, a, b *float64, count int, most float64)

//go:noescape
func fillAVX2(a *float64, count int, value float64)
