package column

import "encoding/binary"

// AddAt adds to each place of dst the column's value at an index, times scale. It is quickest if the indexes ascend.
func AddAt[I ~uint32](dst []float64, c Column, indexes []I, scale float64) {
	dst = dst[:len(indexes)]
	for i := addAtInLanes(dst, c, indexes, scale); i < len(indexes); {
		n := indexes[i] >> ChunkShift
		chunk := c[n]
		data, base, mask, width, shift := chunk.data[chunkHeader:], chunk.base, chunk.mask, int(chunk.width), chunk.shift&63
		for ; i < len(indexes) && indexes[i]>>ChunkShift == n; i++ {
			at := int(indexes[i]%ChunkLen) * width
			dst[i] += float64(float64(base+int64(binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask<<shift)) * scale)
		}
	}
}
