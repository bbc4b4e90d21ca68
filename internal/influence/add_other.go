//go:build !amd64 || purego

package influence

func add(runs, weights []byte, sums []int64, scale int64, dirty []bool) {
	addPortable(runs, weights, sums, scale, dirty)
}

func prefetch([]byte) {}
