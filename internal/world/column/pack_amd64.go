//go:build !purego

package column

import "golang.org/x/sys/cpu"

func scan(values *[ChunkLen]int64) (low, high, differing int64) {
	if !cpu.X86.HasAVX2 {
		return scanPortable(values)
	}
	var lanes scanLanes
	scanAVX2(values, &lanes)
	low, high = values[0], values[0]
	for i := range lanes.low {
		low, high, differing = min(low, lanes.low[i]), max(high, lanes.high[i]), differing|lanes.differing[i]
	}
	return low, high, differing
}

// scanLanes has a result for each of the eight values that are scaned at once.
type scanLanes struct{ low, high, differing [8]int64 }

func narrow(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	if !cpu.X86.HasAVX2 {
		narrowPortable(dst, values, low, shift, width)
		return
	}
	narrowAVX2(dst, values, low, shift, width, &narrows[width])
}

// narrows has, by width, the shuffle that puts the low bytes of two values side by side.
var narrows = func() (shuffles [9][16]byte) {
	const zero = 0x80
	for width := range shuffles {
		for i := range shuffles[width] {
			shuffles[width][i] = zero
			if i < 2*width {
				shuffles[width][i] = byte(i/width*8 + i%width)
			}
		}
	}
	return shuffles
}()

//go:noescape
func scanAVX2(values *[ChunkLen]int64, lanes *scanLanes)

//go:noescape
func narrowAVX2(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, shuffle *[16]byte)
