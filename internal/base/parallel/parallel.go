// Package parallel spreads a loop over several cores.
package parallel

import (
	"sync"
	"sync/atomic"
)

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
	var next atomic.Int64
	run := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(worker, i)
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { run(worker) })
	}
	run(0)
	wg.Wait()
}
