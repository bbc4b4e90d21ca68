//go:build !purego

package influence

// add does what addPortable does, for at least one block, without bounds checks.
//
//go:noescape
func add(m Map, pages []*Page, scale int64) (left int)
