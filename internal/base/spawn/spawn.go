// Package spawn runs short tasks on goroutines that have run others. A new goroutine must grow its stack
// several times to encode a message or make a tick, which costs more than a small one of those does.
package spawn

import (
	"sync"
	"time"
)

// A goroutine that has had no task for between one and two of these ends.
const idleFor = time.Second

var pool struct {
	sync.Mutex
	idle     []chan func() // the most recently used last
	unneeded int           // the fewest that have been idle since the last trimming
	trimming bool
}

// Go is the go statement.
func Go(task func()) {
	pool.Lock()
	n := len(pool.idle)
	if n == 0 {
		pool.Unlock()
		go work(task)
		return
	}
	next := pool.idle[n-1]
	pool.idle[n-1], pool.idle, pool.unneeded = nil, pool.idle[:n-1], min(pool.unneeded, n-1)
	pool.Unlock()
	next <- task
}

func work(task func()) {
	for tasks := make(chan func(), 1); task != nil; task = <-tasks {
		task()
		pool.Lock()
		if pool.idle = append(pool.idle, tasks); !pool.trimming {
			pool.trimming = true
			time.AfterFunc(idleFor, trim)
		}
		pool.Unlock()
	}
}

func trim() {
	pool.Lock()
	defer pool.Unlock()
	for _, tasks := range pool.idle[:pool.unneeded] {
		close(tasks)
	}
	pool.idle = append([]chan func(){}, pool.idle[pool.unneeded:]...)
	if pool.unneeded, pool.trimming = len(pool.idle), len(pool.idle) > 0; pool.trimming {
		time.AfterFunc(idleFor, trim)
	}
}
