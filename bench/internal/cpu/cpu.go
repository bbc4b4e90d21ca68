//go:build linux || darwin

// Package cpu reads the processor time that this process has used, which other work on the
// machine disturbs much less than it does the clock.
package cpu

import "golang.org/x/sys/unix"

// Micros returns the microseconds used so far, by all threads.
func Micros() float64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		panic(err) // both systems have this clock
	}
	return float64(now.Nano()) / 1000
}
