// Package prefetch asks the processor for memory that will soon be read. Unlike a read, that does not
// hold up the instructions after it.
package prefetch

import "unsafe"

// Line starts to fetch the cache line that a value begins in.
func Line[T any](p *T) { fetch(unsafe.Pointer(p), 1) }

// Between starts to fetch a struct from its beginning up to one of its fields.
func Between[T, F any](p *T, field *F) {
	fetch(unsafe.Pointer(p), uintptr(unsafe.Pointer(field))-uintptr(unsafe.Pointer(p)))
}

// Slice starts to fetch all of a slice.
func Slice[T any](s []T) {
	if len(s) > 0 {
		fetch(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

// Later is Slice for memory that is needed less soon. It fetches into the second cache, which can wait
// for more lines at once than the first.
func Later(s []byte) { fetchFar(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))) }

// Value starts to fetch all of a value.
func Value[T any](p *T) { fetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }
