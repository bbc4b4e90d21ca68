package mapcache

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

// newSlab returns an empty slab. A large one asks for huge pages: a tick reads
// maps from all over the cache, and would miss the TLB on nearly every one.
func newSlab(size int) []byte {
	slab := make([]byte, size)
	if size >= 2*hugePage {
		_ = unix.Madvise(slab, unix.MADV_HUGEPAGE) // only advice
	}
	return slab[:0]
}
