//go:build !unix

package service

// usage returns the process's CPU time and memory.
func usage() (cpuSeconds float64, memoryBytes int64) { return runtimeUsage() }
