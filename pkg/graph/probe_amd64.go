//go:build !purego

package graph

import "golang.org/x/sys/cpu"

// probeShortOutlines answers, as probe.answer would, the pending probes whose outlines lie in
// their sketches. It reports whether that was all of them.
func probeShortOutlines(sketches []sketch, probes []probe) (all bool) {
	return cpu.X86.HasAVX2 && probeAVX2(sketches, probes, &laneOrders)
}

// A laneOrder gives each of eight lanes an edge of an outline, by where probeAVX2 loaded the
// corners that it starts and ends at. The lanes past the last edge repeat it.
type laneOrder struct{ start, end [8]int32 }

// laneOrders is indexed by the number of edges.
var laneOrders = func() (orders [sketchEdges + 1]laneOrder) {
	loadedAt := [sketchEdges]int32{0, 1, 2, 3, 6, 7}
	for count := 1; count < len(orders); count++ {
		for lane := range 8 {
			edge := min(lane, count-1)
			orders[count].start[lane], orders[count].end[lane] = loadedAt[edge], loadedAt[(edge+1)%count]
		}
	}
	return orders
}()

//go:noescape
func probeAVX2(sketches []sketch, probes []probe, orders *[sketchEdges + 1]laneOrder) (all bool)
