//go:build !amd64 || purego

package cch

func relaxThrough(costs []cost, hops []hop, stride, k int) {
	relaxThroughSlowly(costs, hops, stride, k)
}

func relaxRows(costs, from, rows []cost) { relaxRowsSlowly(costs, from, rows) }
