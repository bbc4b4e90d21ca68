//go:build !purego

package column

import "golang.org/x/sys/cpu"

func wide() bool {
	return cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasBMI2
}

func scan(values *[ChunkLen]int64) (low, high, differing int64) {
	var lanes scanLanes
	switch {
	case wide():
		scanAVX512(values, &lanes)
	case cpu.X86.HasAVX2:
		scanAVX2(values, &lanes)
	default:
		return scanPortable(values)
	}
	low, high = values[0], values[0]
	for i := range lanes.low {
		low, high, differing = min(low, lanes.low[i]), max(high, lanes.high[i]), differing|lanes.differing[i]
	}
	return low, high, differing
}

// scanLanes has a result for each of the eight values that are scanned at once.
type scanLanes struct{ low, high, differing [8]int64 }

func narrow(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	switch {
	case wide():
		narrowAVX512(dst, values, low, shift, width, &permutations[width].narrow)
	case cpu.X86.HasAVX2:
		narrowAVX2(dst, values, low, shift, width, &narrows[width])
	default:
		narrowPortable(dst, values, low, shift, width)
	}
}

func addTo(dst *[ChunkLen]int64, c *Chunk) {
	if wide() {
		addToAVX512(dst, c, &permutations[c.width].widen)
	} else {
		addToPortable(dst, c)
	}
}

// permutations has, by width, those that put the low bytes of eight values side by side, and back.
var permutations = func() (all [9]struct{ narrow, widen [64]byte }) {
	for width := range all {
		for i := range 8 * width {
			inValues := i/width*8 + i%width
			all[width].narrow[i], all[width].widen[inValues] = byte(inValues), byte(i)
		}
	}
	return all
}()

//go:noescape
func scanAVX2(values *[ChunkLen]int64, lanes *scanLanes)

//go:noescape
func narrowAVX2(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, shuffle *[16]byte)

//go:noescape
func scanAVX512(values *[ChunkLen]int64, lanes *scanLanes)

//go:noescape
func narrowAVX512(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, permutation *[64]byte)

//go:noescape
func addToAVX512(dst *[ChunkLen]int64, c *Chunk, permutation *[64]byte)
