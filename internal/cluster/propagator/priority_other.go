//go:build !linux

package propagator

func lowerPriority() {}
