//go:build !(amd64 || arm64) || purego

package prefetch

import "unsafe"

func fetch(unsafe.Pointer, uintptr) {}

func fetchFar(unsafe.Pointer, uintptr) {}
