//go:build !unix && !windows

package service

// CPUSeconds returns the CPU time that the process has used.
func CPUSeconds() float64 {
	seconds, _ := runtimeUsage()
	return seconds
}

// usage returns the process's CPU time and memory.
func usage() (cpuSeconds float64, memoryBytes int64) { return runtimeUsage() }
