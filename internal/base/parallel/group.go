package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A Group is a sync.WaitGroup that carries a panic to the goroutine that waits. There a
// host of libkehai can recover it, where on a helper's own goroutine it would end the process.
type Group struct {
	running sync.WaitGroup
	failure atomic.Pointer[string]
}

// Go calls f in a new goroutine.
func (g *Group) Go(f func()) {
	g.running.Add(1)
	go func() {
		defer g.running.Done()
		defer func() {
			if cause := recover(); cause != nil {
				g.failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
			}
		}()
		f()
	}()
}

// Wait returns once all have, and panics if any did.
func (g *Group) Wait() {
	g.running.Wait()
	if failure := g.failure.Load(); failure != nil {
		panic(*failure)
	}
}
