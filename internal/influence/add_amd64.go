//go:build !purego

package influence

import "golang.org/x/sys/cpu"

func add(m Map, sums []int64, scale int64, dirty []bool) {
	if cpu.X86.HasAVX2 {
		addAVX2(m, sums, scale, dirty)
	} else {
		addPortable(m, sums, scale, dirty)
	}
}

// addAVX2 does what addPortable does, for at least one block, without bounds checks.
//
//go:noescape
func addAVX2(m Map, sums []int64, scale int64, dirty []bool)

//go:noescape
func prefetch(data []byte)
