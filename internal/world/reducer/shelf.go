package reducer

import (
	"encoding/binary"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// A shelf's slabs grow with it, from minSlab to maxSlab bytes.
	minSlab = 1 << 10
	maxSlab = 8 << 20
	// labelBytes come before each map in a slab: its node, as a uint32.
	labelBytes = 4
)

// A shelf holds one emitter's plain maps: those anchored at a node that feel no
// shut gate, which is nearly all of them. They lie end to end in a few large
// slabs, so the garbage collector has nothing to trace, however many there are.
type shelf struct {
	spans []span // by node; nil while the shelf is empty
	have  bitset // small enough to stay in the processor's cache, unlike spans
	inUse bitset // during a Sweep
	slabs [][]byte
	first uint32 // the number of slabs[0]; older ones have been dropped
	bytes int64
}

// A span is where a map lies.
type span struct{ slab, offset, length uint32 }

type bitset []uint64

func (b bitset) has(n graph.NodeID) bool { return int(n/64) < len(b) && b[n/64]>>(n%64)&1 != 0 }
func (b bitset) set(n graph.NodeID)      { b[n/64] |= 1 << (n % 64) }
func (b bitset) unset(n graph.NodeID)    { b[n/64] &^= 1 << (n % 64) }

// at returns the map of a node that the shelf has.
func (s *shelf) at(node graph.NodeID) influence.Map {
	span := s.spans[node]
	return s.slabs[span.slab-s.first][span.offset:][:span.length]
}

// put copies in the map of a node, one of nodes.
func (s *shelf) put(node graph.NodeID, m influence.Map, nodes int) {
	if s.spans == nil {
		s.spans, s.have, s.inUse = make([]span, nodes), make(bitset, nodes/64+1), make(bitset, nodes/64+1)
	}
	size, last := labelBytes+len(m), len(s.slabs)-1
	if last < 0 || cap(s.slabs[last])-len(s.slabs[last]) < size {
		s.slabs = append(s.slabs, newSlab(max(size, minSlab, min(int(s.bytes/8), maxSlab))))
		last++
	}
	slab := binary.LittleEndian.AppendUint32(s.slabs[last], uint32(node))
	s.spans[node] = span{slab: s.first + uint32(last), offset: uint32(len(slab)), length: uint32(len(m))}
	s.slabs[last] = append(slab, m...)
	s.have.set(node)
	s.bytes += int64(size)
}

// dropOldest drops the oldest slab, after moving its maps that are in use to the newest.
func (s *shelf) dropOldest() {
	slab := s.slabs[0]
	s.slabs[0], s.slabs, s.first = nil, s.slabs[1:], s.first+1
	s.bytes -= int64(len(slab))
	for len(slab) > 0 {
		node := graph.NodeID(binary.LittleEndian.Uint32(slab))
		end := labelBytes + s.spans[node].length
		if s.inUse.has(node) {
			s.put(node, slab[labelBytes:end], len(s.spans))
		} else {
			s.have.unset(node)
		}
		slab = slab[end:]
	}
}
