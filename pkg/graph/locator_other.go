//go:build !amd64 || purego

package graph

func testShortOutlines([]pointTest) (all bool) { return false }
