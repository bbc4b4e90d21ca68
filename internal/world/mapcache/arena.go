package mapcache

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/hugepage"
	"github.com/kehai-mesh/kehai/internal/influence"
)

const (
	// An arena's slabs grow with it, from minSlab to maxSlab bytes.
	minSlab = 1 << 10
	maxSlab = 8 << 20
	// prefixBytes come before each map in a slab: its slot and the room that it has, as uint32s.
	prefixBytes = 8
	spanPage    = 256
)

// A Slot names a map of a Set that is anchored at a node. The slot of a map that is as on the
// base level is its node. Those of variants come after them.
type Slot uint32

// NoSlot is no map's.
const NoSlot Slot = math.MaxUint32

// An arena holds one Set's maps that are anchored at a node, which is nearly all of them. They lie end
// to end in a few large slabs, so the garbage collector has nothing to trace, however many there are.
type arena struct {
	spans  []*[spanPage]span // by slot; a page is made when it is first used, since an instance uses few
	have   bitset            // small enough to stay in the processor's cache, unlike spans
	pinned bitset            // during a Sweep
	slabs  [][]byte
	first  uint32            // the number of slabs[0]; older ones have been dropped
	vacant map[uint32][]span // by room: the places of maps that were removed
	bytes  int64
}

// A span is where a map lies.
type span struct{ slab, offset, length uint32 }

type bitset []uint64

func (b bitset) has(s Slot) bool { return int(s/64) < len(b) && b[s/64]>>(s%64)&1 != 0 }
func (b bitset) set(s Slot)      { b[s/64] |= 1 << (s % 64) }
func (b bitset) unset(s Slot)    { b[s/64] &^= 1 << (s % 64) }

// Has reports whether the arena has a slot's map. It may be called from several goroutines.
func (a *arena) Has(slot Slot) bool { return a.have.has(slot) }

// At returns the map of a slot that the arena has. It is good until the next Sweep.
func (a *arena) At(slot Slot) influence.Map {
	span := a.span(slot)
	return a.slabs[span.slab-a.first][span.offset:][:span.length]
}

func (a *arena) span(slot Slot) *span { return &a.spans[slot/spanPage][slot%spanPage] }

// frozen returns a copy that can be read while the arena is added to.
func (a *arena) frozen() arena {
	spans := slices.Clone(a.spans)
	for i, page := range spans {
		if page != nil {
			spans[i] = new(*page)
		}
	}
	return arena{spans: spans, have: slices.Clone(a.have), slabs: slices.Clone(a.slabs), first: a.first}
}

// extend makes room for that many slots.
func (a *arena) extend(slots int) {
	if more := slots/spanPage + 1 - len(a.spans); more > 0 {
		a.spans = append(a.spans, make([]*[spanPage]span, more)...)
		words := make(bitset, more*spanPage/64)
		a.have, a.pinned = append(a.have, words...), append(a.pinned, words...)
	}
}

// sizeClass rounds a size up by at most an eighth, so that one map is likely to fit where another was.
func sizeClass(size int) int {
	step := 1 << max(bits.Len(uint(size))-4, 4)
	return (size + step - 1) &^ (step - 1)
}

// put copies in a slot's map, giving it room bytes.
func (a *arena) put(slot Slot, m influence.Map, room int) {
	at := a.place(room)
	place := a.slabs[at.slab-a.first][at.offset-prefixBytes:]
	binary.LittleEndian.PutUint32(place, uint32(slot))
	binary.LittleEndian.PutUint32(place[4:], uint32(room))
	at.length = uint32(copy(place[prefixBytes:], m))
	if page := &a.spans[slot/spanPage]; *page == nil {
		*page = new([spanPage]span)
	}
	*a.span(slot) = at
	a.have.set(slot)
}

// place finds room for a map.
func (a *arena) place(room int) span {
	for vacant := a.vacant[uint32(room)]; len(vacant) > 0; {
		at := vacant[len(vacant)-1]
		vacant = vacant[:len(vacant)-1]
		if a.vacant[uint32(room)] = vacant; at.slab >= a.first {
			return at
		}
	}
	size, last := prefixBytes+room, len(a.slabs)-1
	if last < 0 || cap(a.slabs[last])-len(a.slabs[last]) < size {
		a.slabs = append(a.slabs, hugepage.Make[byte](max(size, minSlab, min(int(a.bytes/8), maxSlab)))[:0])
		last++
	}
	used := len(a.slabs[last])
	a.slabs[last] = a.slabs[last][:used+size]
	a.bytes += int64(size)
	return span{slab: a.first + uint32(last), offset: uint32(used + prefixBytes)}
}

// remove gives a slot's place, if it has one, to a later map.
func (a *arena) remove(slot Slot) {
	if !a.Has(slot) {
		return
	}
	at := *a.span(slot)
	prefix := a.slabs[at.slab-a.first][at.offset-prefixBytes:]
	binary.LittleEndian.PutUint32(prefix, uint32(NoSlot))
	room := binary.LittleEndian.Uint32(prefix[4:])
	if a.vacant == nil {
		a.vacant = map[uint32][]span{}
	}
	a.vacant[room] = append(a.vacant[room], at)
	a.have.unset(slot)
}

// dropOldest drops the oldest slab, after moving its maps that are pinned to others.
func (a *arena) dropOldest() {
	slab := a.slabs[0]
	a.slabs[0], a.slabs, a.first = nil, a.slabs[1:], a.first+1
	a.bytes -= int64(len(slab))
	for len(slab) > 0 {
		slot, room := Slot(binary.LittleEndian.Uint32(slab)), binary.LittleEndian.Uint32(slab[4:])
		if a.pinned.has(slot) {
			a.put(slot, slab[prefixBytes:][:a.span(slot).length], int(room))
		} else if slot != NoSlot {
			a.have.unset(slot)
		}
		slab = slab[prefixBytes+room:]
	}
}
