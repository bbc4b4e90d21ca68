//go:build !purego

package route

import "golang.org/x/sys/cpu"

// chooseChain is chooseChainSlowly, bit for bit.
func chooseChain(stations []station) {
	if !cpu.X86.HasAVX2 || len(stations) < 2 {
		chooseChainSlowly(stations)
		return
	}
	chooseChainAVX2(&stations[0], len(stations), &halves)
}

// halves has half of each index, rounded down.
var halves = [2 * candidates]uint32{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7}

//go:noescape
func chooseChainAVX2(stations *station, count int, halves *[2 * candidates]uint32)
