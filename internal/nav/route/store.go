package route

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
)

// An idPool hands out IDs, those that were given back first. A copy shares nothing that changes.
type idPool struct {
	next int32
	free *freeID
}

type freeID struct {
	id   int32
	next *freeID
}

func (p *idPool) take() (id int32) {
	if p.free != nil {
		id, p.free = p.free.id, p.free.next
		return id
	}
	p.next++
	return p.next - 1
}

func (p *idPool) give(id int32) { p.free = &freeID{id, p.free} }

// An idSet lists IDs in the order in which they were added. The zero value is empty.
type idSet struct {
	list []int32
	bits []uint64
}

// add reports whether an ID is new to the set.
func (s *idSet) add(id int32) bool {
	if s.has(id) {
		return false
	}
	if short := int(id>>6) + 1 - len(s.bits); short > 0 {
		s.bits = append(s.bits, make([]uint64, short)...)
	}
	s.bits[id>>6] |= 1 << (id & 63)
	s.list = append(s.list, id)
	return true
}

func (s *idSet) addAll(ids []int32) {
	for _, id := range ids {
		s.add(id)
	}
}

func (s *idSet) has(id int32) bool { return int(id>>6) < len(s.bits) && s.bits[id>>6]>>(id&63)&1 != 0 }

func (s *idSet) reset() {
	for _, id := range s.list {
		s.bits[id>>6] = 0
	}
	s.list = s.list[:0]
}

// An arena keeps copies of short lists side by side, chunk values at a time. The zero value gives each
// its own memory, which suits lists that may not live as long as each other.
type arena[T any] struct {
	chunk int
	room  []T
}

// wholeLevelChunk is the chunk for the lists of a level as it was loaded.
const wholeLevelChunk = 2048

func (a *arena[T]) keep(list []T) []T {
	if len(list) > len(a.room) {
		a.room = make([]T, max(a.chunk, len(list)))
	}
	kept := a.room[:len(list):len(list)]
	a.room = a.room[copy(kept, list):]
	return kept
}

// A draft makes the next version of an array in place, so that the value that holds the array can be
// read while it is being made.
type draft[T any] struct {
	editor paged.Editor[T]
	array  *paged.Array[T]
}

func newDraft[T any](array *paged.Array[T]) draft[T] {
	d := draft[T]{array.Edit(), array}
	*array = d.editor.Array
	return d
}

func (d *draft[T]) write(i int32) *T {
	place := d.editor.Write(uint32(i))
	if len(*d.array) != len(d.editor.Array) {
		*d.array = d.editor.Array
	}
	return place
}

// resized returns s with n elements, reusing its memory. Their values are unspecified.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
