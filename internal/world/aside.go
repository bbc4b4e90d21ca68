package world

import "sync/atomic"

// A task is work that touches nothing that ticks change, and its result.
type task[T any] struct {
	done   atomic.Bool
	result T
	err    error
}

// start begins a task. One that may be long is done aside, if the world has a way to.
func start[T any](w *World, long bool, work func() (T, error)) *task[T] {
	t := new(task[T])
	run := func() {
		t.result, t.err = work()
		t.done.Store(true)
	}
	if long && w.options.Aside != nil {
		w.options.Aside(run)
	} else {
		run()
	}
	return t
}
