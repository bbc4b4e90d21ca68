// Package parallel spreads a loop over several cores.
package parallel

import "sync/atomic"

// Workers returns how many of most cores some work is worth: one for each share of it, and at least one.
// Waking a core costs tens of microseconds, so a share should take a hundred or more.
func Workers(most, work, share int) int { return max(1, min(most, work/share)) }

// For calls do once for each i below n, on up to workers goroutines, and
// returns when all calls have. Calls with the same worker, which is below
// max(workers, 1), never overlap, so it can index scratch memory.
func For(workers, n int, do func(worker, i int)) {
	workers = min(workers, n)
	if workers <= 1 {
		for i := range n {
			do(0, i)
		}
		return
	}
	spread(workers, n, do)
}

// spread is For on several cores. bench/scale tells parallel work from serial by this name in a profile.
func spread(workers, n int, do func(worker, i int)) {
	var next atomic.Int64
	run := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(worker, i)
		}
	}
	var wg Group
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { run(worker) })
	}
	run(0)
	wg.Wait()
}
