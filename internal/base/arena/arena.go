// Package arena hands out many short slices from a few long ones, so that they lie side by side.
package arena

// An Arena takes memory Chunk values at a time. One slice that is in use keeps its whole chunk alive.
// The zero value gives each slice its own memory, which suits those that may not live as long as each other.
type Arena[T any] struct {
	Chunk int
	room  []T
}

// Make returns n zeros.
func (a *Arena[T]) Make(n int) []T {
	if n > len(a.room) {
		a.room = make([]T, max(a.Chunk, n))
	}
	made := a.room[:n:n]
	a.room = a.room[n:]
	return made
}

// Clone returns a copy of a slice.
func (a *Arena[T]) Clone(s []T) []T {
	made := a.Make(len(s))
	copy(made, s)
	return made
}
