package route

import (
	"math/bits"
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

// A bitSet holds IDs up to a limit.
type bitSet []uint64

func newBitSet(limit int) bitSet { return make(bitSet, limit>>6+1) }

func (s bitSet) add(id int32) { s[id>>6] |= 1 << (id & 63) }

func (s bitSet) has(id int32) bool { return int(id>>6) < len(s) && s[id>>6]>>(id&63)&1 != 0 }

// all yields the IDs in ascending order.
func (s bitSet) all(yield func(int32) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// An idSet lists IDs in the order in which they were added. The zero value is empty.
type idSet struct {
	list []int32
	bits bitSet
}

// add reports whether an ID is new to the set.
func (s *idSet) add(id int32) bool {
	if s.has(id) {
		return false
	}
	if short := int(id>>6) + 1 - len(s.bits); short > 0 {
		s.bits = append(s.bits, make([]uint64, short)...)
	}
	s.bits.add(id)
	s.list = append(s.list, id)
	return true
}

func (s *idSet) addAll(ids []int32) {
	for _, id := range ids {
		s.add(id)
	}
}

func (s *idSet) has(id int32) bool { return s.bits.has(id) }

func (s *idSet) reset() {
	for _, id := range s.list {
		s.bits[id>>6] = 0
	}
	s.list = s.list[:0]
}

// wholeLevelChunk is the chunk of an arena for the lists of a level as it was loaded.
const wholeLevelChunk = 2048

// inOnePiece returns a copy of an array whose pages lie side by side, and begin on cache lines.
func inOnePiece[T any](a paged.Array[T]) paged.Array[T] {
	all := make([]T, 0, len(a)*paged.Len)
	for _, page := range a {
		all = append(all, page[:]...)
	}
	return paged.Over(all)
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

// extended returns s with n more elements. Their values are unspecified.
func extended[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }
