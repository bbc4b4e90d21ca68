//go:build !purego

package influence

import "golang.org/x/sys/cpu"

func add(m Map, pages []*Page, scale int64) (left int) {
	switch {
	case cpu.X86.HasAVX512F:
		return addAVX512(m, pages, scale)
	case cpu.X86.HasAVX2:
		return addAVX2(m, pages, scale)
	}
	return addPortable(m, pages, scale)
}

// These do what addPortable does, for at least one block, without bounds checks.

//go:noescape
func addAVX512(m Map, pages []*Page, scale int64) (left int)

//go:noescape
func addAVX2(m Map, pages []*Page, scale int64) (left int)
