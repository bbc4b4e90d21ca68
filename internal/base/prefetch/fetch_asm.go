//go:build (amd64 || arm64) && !purego

package prefetch

import "unsafe"

//go:noescape
func fetch(p unsafe.Pointer, bytes uintptr)

//go:noescape
func fetchFar(p unsafe.Pointer, bytes uintptr)
