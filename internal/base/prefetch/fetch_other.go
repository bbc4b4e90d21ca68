//go:build !amd64 || purego

package prefetch

import "unsafe"

func fetch(unsafe.Pointer, uintptr) {}
