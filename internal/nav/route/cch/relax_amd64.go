//go:build !purego

package cch

import "golang.org/x/sys/cpu"

// relax is relaxSlowly, bit for bit.
func relax(costs []float32, by []shortcut, stride int, from, row []float32, tag shortcut) {
	if !cpu.X86.HasAVX2 {
		relaxSlowly(costs, by, stride, from, row, tag)
		return
	}
	last := (len(from)-1)*stride + len(row) - 1
	_, _ = costs[last], by[last]
	relaxAVX2(&costs[0], &by[0], stride, &from[0], len(from), &row[0], len(row), tag)
}

//go:noescape
func relaxAVX2(costs *float32, by *shortcut, stride int, from *float32, rows int, row *float32, length int, tag shortcut)
