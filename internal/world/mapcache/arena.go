package mapcache

import (
	"encoding/binary"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// An arena's slabs grow with it, from minSlab to maxSlab bytes.
	minSlab = 1 << 10
	maxSlab = 8 << 20
	// prefixBytes come before each map in a slab: its node, as a uint32.
	prefixBytes = 4
)

// An arena holds one Set's plain maps: those anchored at a node and in reach of no
// shut gate, which is nearly all of them. They lie end to end in a few large
// slabs, so the garbage collector has nothing to trace, however many there are.
type arena struct {
	spans  []span // by node; nil while the arena is empty
	have   bitset // small enough to stay in the processor's cache, unlike spans
	pinned bitset // during a Sweep
	slabs  [][]byte
	first  uint32 // the number of slabs[0]; older ones have been dropped
	bytes  int64
}

// A span is where a map lies.
type span struct{ slab, offset, length uint32 }

type bitset []uint64

func (b bitset) has(n graph.NodeID) bool { return int(n/64) < len(b) && b[n/64]>>(n%64)&1 != 0 }
func (b bitset) set(n graph.NodeID)      { b[n/64] |= 1 << (n % 64) }
func (b bitset) unset(n graph.NodeID)    { b[n/64] &^= 1 << (n % 64) }

// Has reports whether the arena has the map of a node. It may be called from several goroutines.
func (a *arena) Has(node graph.NodeID) bool { return a.have.has(node) }

// At returns the map of a node that the arena has.
func (a *arena) At(node graph.NodeID) influence.Map {
	span := a.spans[node]
	return a.slabs[span.slab-a.first][span.offset:][:span.length]
}

// put copies in the map of a node, one of nodes.
func (a *arena) put(node graph.NodeID, m influence.Map, nodes int) {
	if a.spans == nil {
		a.spans, a.have, a.pinned = make([]span, nodes), make(bitset, nodes/64+1), make(bitset, nodes/64+1)
	}
	size, last := prefixBytes+len(m), len(a.slabs)-1
	if last < 0 || cap(a.slabs[last])-len(a.slabs[last]) < size {
		a.slabs = append(a.slabs, newSlab(max(size, minSlab, min(int(a.bytes/8), maxSlab))))
		last++
	}
	slab := binary.LittleEndian.AppendUint32(a.slabs[last], uint32(node))
	a.spans[node] = span{slab: a.first + uint32(last), offset: uint32(len(slab)), length: uint32(len(m))}
	a.slabs[last] = append(slab, m...)
	a.have.set(node)
	a.bytes += int64(size)
}

// dropOldest drops the oldest slab, after moving its maps that are pinned to the newest.
func (a *arena) dropOldest() {
	slab := a.slabs[0]
	a.slabs[0], a.slabs, a.first = nil, a.slabs[1:], a.first+1
	a.bytes -= int64(len(slab))
	for len(slab) > 0 {
		node := graph.NodeID(binary.LittleEndian.Uint32(slab))
		end := prefixBytes + a.spans[node].length
		if a.pinned.has(node) {
			a.put(node, slab[prefixBytes:end], len(a.spans))
		} else {
			a.have.unset(node)
		}
		slab = slab[end:]
	}
}
