// Package csr holds many short lists in one slice, in the compressed sparse row layout.
package csr

// Lists are numbered from 0. List i is Items[Start[i]:Start[i+1]].
type Lists[T any] struct {
	Start []int32
	Items []T
}

// Make returns no lists, with room for so many lists and items.
func Make[T any](lists, items int) Lists[T] {
	return Lists[T]{make([]int32, 1, lists+1), make([]T, 0, items)}
}

// EndList makes a list of the items that were appended since the last one.
func (l *Lists[T]) EndList() { l.Start = append(l.Start, int32(len(l.Items))) }

// Len returns the number of lists.
func (l *Lists[T]) Len() int { return len(l.Start) - 1 }

// Of returns list i.
func (l *Lists[T]) Of(i int32) []T { return l.Items[l.Start[i]:l.Start[i+1]] }

// Group sorts items into n lists, keeping their order within each. It calls each twice,
// and each must add the same items both times.
func Group[T any](n int, each func(add func(list int32, item T))) Lists[T] {
	start := make([]int32, n+2)
	each(func(list int32, _ T) { start[list+2]++ })
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	items := make([]T, start[n+1])
	each(func(list int32, item T) {
		items[start[list+1]] = item
		start[list+1]++
	})
	return Lists[T]{start[:n+1], items}
}
