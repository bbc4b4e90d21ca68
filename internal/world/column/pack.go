package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A packBuffer holds the widest chunk, and the zeros that narrow stores past its end.
type packBuffer [chunkHeader + 8*ChunkLen + 16]byte

// Pack returns a chunk of the values: old itself, if that holds the same.
func Pack(values *[ChunkLen]int64, old *Chunk) *Chunk {
	low, high, differing := scan(values)
	if low == 0 && high == 0 {
		return Zeros
	}
	shift := bits.TrailingZeros64(uint64(differing)) & 63
	width := (bits.Len64(uint64(high-low)>>shift) + 7) / 8
	// Overlapping stores are quick only in memory that is already in the cache.
	var buffer packBuffer
	binary.LittleEndian.PutUint64(buffer[:], uint64(low))
	buffer[8], buffer[9] = byte(width), byte(shift)
	if width > 0 {
		narrow(&buffer, values, low, shift, width)
	}
	data := buffer[:chunkHeader+width*ChunkLen+chunkSlack]
	hash := hashOf(data)
	if old != nil && old.hash == hash {
		return old
	}
	return wrap(bytes.Clone(data), hash)
}

// scanPortable returns the least and greatest value, and the bits in which any two differ.
func scanPortable(values *[ChunkLen]int64) (low, high, differing int64) {
	first := values[0]
	low, high = first, first
	for i := 0; i < ChunkLen; i += 4 { // four at a time, so that one result needn't wait for the last
		a, b, c, d := values[i], values[i+1], values[i+2], values[i+3]
		low, high = min(low, min(min(a, b), min(c, d))), max(high, max(max(a, b), max(c, d)))
		differing |= (a ^ first) | (b ^ first) | (c ^ first) | (d ^ first)
	}
	return low, high, differing
}

// narrowPortable stores each (value-low)>>shift in width bytes, after the header.
func narrowPortable(dst *packBuffer, values *[ChunkLen]int64, low int64, shift, width int) {
	at := chunkHeader
	for _, v := range values {
		binary.LittleEndian.PutUint64(dst[at:at+8], uint64(v-low)>>shift)
		at += width
	}
}
