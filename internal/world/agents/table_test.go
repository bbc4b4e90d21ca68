package agents

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
)

// An update is acknowledged when all its slots are held, so a slot that is wrongly skipped breaks that promise.
func TestHeldStopsAtTheFirstSlotThatWaits(t *testing.T) {
	const size, arrivals = 2 * column.ChunkLen, 4
	for seed := range testenv.Seeds(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		var table Table
		table.chunks = []*chunk{new(chunkArrays).chunk(), new(chunkArrays).chunk()}
		waitsFor := map[int32]ordering.Arrival{}
		for range random.IntN(12) {
			slot, by := random.Int32N(size), ordering.Arrival(1+random.IntN(arrivals))
			if waitsFor[slot] != 0 {
				continue
			}
			waitsFor[slot] = by
			if c, i := table.at(slot); random.IntN(2) == 0 {
				c.staged.add(i, by)
				table.staged = append(table.staged, stagedRow{slot: slot})
			} else {
				c.pending.add(i, by)
				table.pendingSince = ordering.Earlier(table.pendingSince, by)
			}
		}
		var slots []int32
		for range 6 {
			for slot, n := random.Int32N(size), random.IntN(200); n > 0 && slot < size; slot, n = slot+1, n-1 {
				slots = append(slots, slot)
			}
			slots = append(slots, NoSlot)
		}
		for update := ordering.Arrival(1); update <= arrivals; update++ {
			want := slices.IndexFunc(slots, func(slot int32) bool { return waitsFor[slot] != 0 && waitsFor[slot] <= update })
			if want < 0 {
				want = len(slots)
			}
			if got := table.Held(slots, update); got != want {
				t.Fatalf("seed %d: update %d is held in %d slots, want %d", seed, update, got, want)
			}
		}
	}
}
