//go:build !(amd64 || arm64) || purego

package influence

func add(m Map, pages []*Page, scale int64) (left int) { return addPortable(m, pages, scale) }
