//go:build unix

package service

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// CPUSeconds returns the CPU time that the process has used.
func CPUSeconds() float64 {
	var u syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &u) != nil {
		return 0
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()).Seconds()
}

// usage returns the process's CPU time and resident memory.
func usage() (cpuSeconds float64, memoryBytes int64) {
	cpuSeconds = CPUSeconds()
	var size, resident int64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		_, memoryBytes = runtimeUsage()
		return cpuSeconds, memoryBytes
	}
	return cpuSeconds, resident * int64(os.Getpagesize())
}
