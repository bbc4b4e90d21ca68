package influence

import "encoding/binary"

// AddTo adds weight times scale to the sum of each node in the map's blocks, and
// sets dirty[n>>ChunkShift] for every such node n. sums must hold whole chunks,
// one for each of dirty, and scale must fit an int32.
func (m Map) AddTo(sums []int64, scale int64, dirty []bool) {
	if m.blocks() == 0 {
		return
	}
	// Blocks ascend, so this bounds-checks all of them for the assembly.
	last := m.block(m.blocks()-1).number()<<blockShift + blockNodes - 1
	_, _ = sums[last], dirty[last>>ChunkShift]
	add(m, sums, scale, dirty)
}

// Prefetch asks the processor to start reading the map from memory, if it can be asked.
func (m Map) Prefetch() { prefetch(m[:min(len(m), maxPrefetchBytes)]) }

// maxPrefetchBytes is enough of a map for the processor to see the pattern by itself.
const maxPrefetchBytes = 1024

func addPortable(m Map, sums []int64, scale int64, dirty []bool) {
	for ; len(m) >= blockBytes; m = m[blockBytes:] {
		b := m.block(0)
		first := b.number() << blockShift
		dirty[first>>ChunkShift] = true
		part := (*[blockNodes]int64)(sums[first:])
		low, high := binary.LittleEndian.Uint64(b[numberBytes:]), binary.LittleEndian.Uint64(b[numberBytes+8:])
		part[0] += scale * int64(uint16(low))
		part[1] += scale * int64(uint16(low>>16))
		part[2] += scale * int64(uint16(low>>32))
		part[3] += scale * int64(low>>48)
		part[4] += scale * int64(uint16(high))
		part[5] += scale * int64(uint16(high>>16))
		part[6] += scale * int64(uint16(high>>32))
		part[7] += scale * int64(high>>48)
	}
}
