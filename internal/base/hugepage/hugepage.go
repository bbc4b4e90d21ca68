// Package hugepage asks the system to keep large tables in huge pages. A read from anywhere in one
// then seldom misses the TLB, which in a virtual machine costs four times as much as the read itself.
package hugepage

import "unsafe"

// Size is that of a huge page.
const Size = 2 << 20

// Advise asks for huge pages under a slice, if it is large enough. It changes no value.
func Advise[T any](s []T) {
	if bytes := uintptr(cap(s)) * unsafe.Sizeof(s[0]); bytes >= Size/2 {
		advise(uintptr(unsafe.Pointer(unsafe.SliceData(s))), bytes)
	}
}

// Make returns n zeros, for which it has asked for huge pages.
func Make[T any](n int) []T {
	s := make([]T, n)
	Advise(s)
	return s
}

// Moved returns a large slice in huge pages that it shares with nothing, which takes up to two more of them.
// A shared page is broken up when the runtime gives the rest of it back. T must hold no pointer.
func Moved[T any](s []T) []T {
	bytes := uintptr(len(s)) * unsafe.Sizeof(s[0])
	if bytes < Size/2 {
		return s
	}
	room := make([]byte, (bytes+Size-1)&^(Size-1)+Size)
	start := &room[-uintptr(unsafe.Pointer(&room[0]))%Size]
	moved := unsafe.Slice((*T)(unsafe.Pointer(start)), len(s))
	Advise(moved)
	copy(moved, s)
	return moved
}
