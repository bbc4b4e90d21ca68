//go:build !purego

package column

func scan(values *[ChunkLen]int64) (low, high, differing int64) {
	var lanes [3][2]int64
	scanNEON(values, &lanes)
	return min(lanes[0][0], lanes[0][1]), max(lanes[1][0], lanes[1][1]), lanes[2][0] | lanes[2][1]
}

func narrow(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	narrowNEON(dst, values, low, shift, width, &narrows[width])
}

func addTo(dst *[ChunkLen]int64, c *Chunk) { addToPortable(dst, c) }

// scanNEON gives two each of low, high and differing.
//
//go:noescape
func scanNEON(values *[ChunkLen]int64, lanes *[3][2]int64)

//go:noescape
func narrowNEON(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int, shuffle *[16]byte)
