package spawn

import (
	"sync"
	"testing"
	"time"
)

func TestTasksRunAtOnceAndIdleGoroutinesEnd(t *testing.T) {
	for range 2 {
		var started, ended sync.WaitGroup
		started.Add(50)
		ended.Add(50)
		for range 50 {
			Go(func() {
				started.Done()
				started.Wait() // so none can wait behind another
				ended.Done()
			})
		}
		ended.Wait()
	}
	for deadline, left := time.Now().Add(time.Minute), 1; left > 0; time.Sleep(idleFor / 10) {
		pool.Lock()
		left = len(pool.idle)
		pool.Unlock()
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are still idle", left)
		}
	}
}
