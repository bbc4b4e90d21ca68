//go:build !amd64 || purego

package graph

func testShortOutlines([]packedCell, []pointTest) (all bool) { return false }
