//go:build !purego

package influence

import "golang.org/x/sys/cpu"

func add(runs, weights []byte, sums []int64, scale int64, dirty []bool) {
	if cpu.X86.HasAVX2 {
		addAVX2(runs, weights, sums, scale, dirty)
	} else {
		addPortable(runs, weights, sums, scale, dirty)
	}
}

// addAVX2 does what addPortable does, for at least one run, without bounds checks.
//
//go:noescape
func addAVX2(runs, weights []byte, sums []int64, scale int64, dirty []bool)

//go:noescape
func prefetch(data []byte)
