package column

import (
	"bytes"
)

// Trim returns the leading part of a chunk's Bytes that ends with the first integer of their last run. A world
// of a few agents has little else in its chunks than that run.
func Trim(data []byte) []byte {
	width, integers := int(data[8]), data[chunkHeader:len(data)-chunkSlack]
	last := ChunkLen - 1 // the run is known to reach back this far
	for _, step := range [...]int{128, 16, 1} {
		for last >= step && bytes.Equal(integers[(last-step)*width:last*width], integers[(last-step+1)*width:(last+1)*width]) {
			last -= step
		}
	}
	return data[:chunkHeader+(last+1)*width]
}

// Expand undoes Trim. It returns nil for what Trim cannot have made.
func Expand(trimmed []byte) []byte {
	if len(trimmed) < chunkHeader {
		return nil
	}
	width, kept := int(trimmed[8]), len(trimmed)-chunkHeader
	if width > 8 || kept < width || kept > width*ChunkLen || width > 0 && kept%width != 0 {
		return nil
	}
	data := make([]byte, chunkHeader+width*ChunkLen+chunkSlack)
	run := data[copy(data, trimmed)-width : len(data)-chunkSlack]
	for filled := width; filled < len(run); {
		filled += copy(run[filled:], run[:filled])
	}
	return data
}
