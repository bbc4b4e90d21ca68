//go:build !linux

package mapcache

// newSlab returns an empty slab.
func newSlab(size int) []byte { return make([]byte, 0, size) }
