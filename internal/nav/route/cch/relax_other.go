//go:build !amd64 || purego

package cch

func relax(costs []float32, by []shortcut, stride int, from, row []float32, tag shortcut) {
	relaxSlowly(costs, by, stride, from, row, tag)
}
