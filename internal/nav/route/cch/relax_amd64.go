//go:build !purego

package cch

import "golang.org/x/sys/cpu"

// relaxThrough is relaxThroughSlowly, bit for bit.
func relaxThrough(costs []cost, hops []hop, stride, k int) {
	if !cpu.X86.HasAVX2 {
		relaxThroughSlowly(costs, hops, stride, k)
		return
	}
	_, _ = costs[k*stride+stride-1], hops[len(costs)-1]
	relaxThroughAVX2(&costs[0], &hops[0], len(costs), stride, k)
}

// relaxRows is relaxRowsSlowly, bit for bit.
func relaxRows(costs, from, rows []cost) {
	if !cpu.X86.HasAVX2 || len(from) == 0 {
		relaxRowsSlowly(costs, from, rows)
		return
	}
	_ = rows[len(from)*len(costs)-1]
	relaxRowsAVX2(&costs[0], len(costs), &from[0], len(from), &rows[0])
}

//go:noescape
func relaxThroughAVX2(costs *cost, hops *hop, length, stride, k int)

//go:noescape
func relaxRowsAVX2(costs *cost, stride int, from *cost, count int, rows *cost)
