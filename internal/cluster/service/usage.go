package service

import "runtime/metrics"

// runtimeUsage is the Go runtime's estimate of the process's CPU time and
// memory, for systems that don't tell.
func runtimeUsage() (cpuSeconds float64, memoryBytes int64) {
	s := []metrics.Sample{
		{Name: "/cpu/classes/total:cpu-seconds"}, {Name: "/cpu/classes/idle:cpu-seconds"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(s)
	return s[0].Value.Float64() - s[1].Value.Float64(), int64(s[2].Value.Uint64() - s[3].Value.Uint64())
}
