// Package collector paces a process's garbage collector.
package collector

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap may grow by what is allocated in collectEvery, but by no more than mostHeadroom beyond the least percentage.
const (
	collectEvery = time.Second
	mostHeadroom = 256 << 20
)

// Pace sets the process's GOGC to least, and raises it while a small heap makes much garbage, as that of
// many instances does. Collecting it many times a second would cost a tenth of the CPU. A GOGC that is given stands.
func Pace(least int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(least)
	go func() {
		samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		percent := least
		for range time.Tick(collectEvery) {
			before := samples[0].Value.Uint64()
			metrics.Read(samples)
			headroom := min(samples[0].Value.Uint64()-before, mostHeadroom)
			// Each change stops the world, so small ones are not made.
			if next := max(least, int(100*headroom/max(samples[1].Value.Uint64(), 1<<20))); next > percent+percent/4 || next < percent-percent/4 || next == least && percent != least {
				percent = next
				debug.SetGCPercent(percent)
			}
		}
	}()
}
