//go:build !(amd64 || arm64) || purego

package column

func scan(values *[ChunkLen]int64) (low, high, differing int64) { return scanPortable(values) }

func narrow(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	narrowPortable(dst, values, low, shift, width)
}

func addTo(dst *[ChunkLen]int64, c *Chunk) { addToPortable(dst, c) }
