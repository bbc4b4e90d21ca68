// Package paged is a copy-on-write array. A new version copies only the pages that are written to.
package paged

import "slices"

// A page holds Len values; value i of an array is in page i>>Shift.
const (
	Shift = 8
	Len   = 1 << Shift
)

// An Array is a whole number of pages, which other versions may share. Write to one only through an Editor.
type Array[T any] []*[Len]T

// Over returns an array of the values, padded with zeros. It keeps the slice.
func Over[T any](values []T) Array[T] {
	a := make(Array[T], 0, (len(values)+Len-1)/Len)
	for ; len(values) >= Len; values = values[Len:] {
		a = append(a, (*[Len]T)(values))
	}
	if len(values) > 0 {
		a = append(a, new([Len]T))
		copy(a[len(a)-1][:], values)
	}
	return a
}

// At returns the place of value i.
func (a Array[T]) At(i uint32) *T { return &a[i>>Shift][i%Len] }

// An Editor makes the next version of an array, which is in its Array.
type Editor[T any] struct {
	Array[T]
	from Array[T]
}

// Edit returns an editor that starts with a's values.
func (a Array[T]) Edit() Editor[T] { return Editor[T]{slices.Clone(a), a} }

// Write returns the place of value i, for writing. If that is past the end, the array grows with zeros.
func (e *Editor[T]) Write(i uint32) *T {
	page := int(i >> Shift)
	for len(e.Array) <= page {
		e.Array = append(e.Array, new([Len]T))
	}
	if page < len(e.from) && e.Array[page] == e.from[page] {
		e.Array[page] = new(*e.from[page])
	}
	return e.At(i)
}

// Grow makes the array hold at least n values. New pages share fill, until they are written to.
func (e *Editor[T]) Grow(n int, fill *[Len]T) {
	if len(e.Array)*Len >= n {
		return
	}
	// Between the old pages and the shared ones there may be some that Write has made.
	e.from = append(slices.Clip(e.from), make(Array[T], len(e.Array)-len(e.from))...)
	for len(e.Array)*Len < n {
		e.Array, e.from = append(e.Array, fill), append(e.from, fill)
	}
}
