package influence

import "encoding/binary"

// AddTo adds weight times scale to the sum of each node in the map's runs, and
// touches no other. scale must fit an int32. It sets dirty[n>>ChunkShift] for
// every such node n.
func (m Map) AddTo(sums []int64, scale int64, dirty []bool) {
	runs, weights := m.split()
	if len(runs) == 0 {
		return
	}
	// Runs ascend, so this bounds-checks all of them for the assembly.
	first, length := runAt(runs[len(runs)-runBytes:])
	_, _ = sums[first+length-1], dirty[(first+length-1)>>ChunkShift]
	add(runs, weights, sums, scale, dirty)
}

// Prefetch asks the processor to start reading the map from memory, if it can be asked.
func (m Map) Prefetch() { prefetch(m[:min(len(m), maxPrefetchBytes)]) }

// maxPrefetchBytes is enough of a map for the processor to see the pattern by itself.
const maxPrefetchBytes = 1024

func addPortable(runs, weights []byte, sums []int64, scale int64, dirty []bool) {
	for ; len(runs) >= runBytes; runs = runs[runBytes:] {
		first, length := runAt(runs)
		for chunk := first >> ChunkShift; chunk <= (first+length-1)>>ChunkShift; chunk++ {
			dirty[chunk] = true
		}
		part := sums[first : first+length]
		for ; len(part) >= 4; part, weights = part[4:], weights[4*weightBytes:] {
			four := binary.LittleEndian.Uint64(weights)
			part[0] += scale * int64(uint16(four))
			part[1] += scale * int64(uint16(four>>16))
			part[2] += scale * int64(uint16(four>>32))
			part[3] += scale * int64(four>>48)
		}
		for i := range part {
			part[i] += scale * int64(binary.LittleEndian.Uint16(weights))
			weights = weights[weightBytes:]
		}
	}
}
