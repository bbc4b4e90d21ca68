//go:build !amd64 || purego

package graph

func probeShortOutlines([]sketch, []probe) (all bool) { return false }
