//go:build linux || darwin

// Package cpu reads the processor time that this process has used, which other work on the
// machine disturbs much less than it does the clock.
package cpu

import "golang.org/x/sys/unix"

// Micros returns the microseconds used so far, by all threads.
func Micros() float64 { return read(unix.CLOCK_PROCESS_CPUTIME_ID) }

// ThreadMicros returns those used by this thread, to which the goroutine must be locked.
func ThreadMicros() float64 { return read(unix.CLOCK_THREAD_CPUTIME_ID) }

func read(clock int32) float64 {
	var now unix.Timespec
	if err := unix.ClockGettime(clock, &now); err != nil {
		panic(err) // both systems have these clocks
	}
	return float64(now.Nano()) / 1000
}
