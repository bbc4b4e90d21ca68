//go:build !amd64 || purego

package influence

func add(m Map, sums []int64, scale int64, dirty []bool) {
	addPortable(m, sums, scale, dirty)
}

func prefetch([]byte) {}
