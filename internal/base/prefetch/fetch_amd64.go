//go:build !purego

package prefetch

import "unsafe"

//go:noescape
func fetch(p unsafe.Pointer, bytes uintptr)
