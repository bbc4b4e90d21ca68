//go:build !purego

package column

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// addAtInLanes is AddAt, bit for bit, for as many of the first indexes as it returns. It stops at one that is out of range.
func addAtInLanes[I ~uint32](dst []float64, c Column, indexes []I, scale float64) (done int) {
	if len(indexes) < 8 || !wide() || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return 0
	}
	return len(indexes) - addAtAVX512(&dst[0], (*uint32)(unsafe.Pointer(&indexes[0])), len(indexes), c, scale)
}

//go:noescape
func addAtAVX512(dst *float64, indexes *uint32, count int, c Column, scale float64) (left int)
