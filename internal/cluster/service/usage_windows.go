package service

import "syscall"

// CPUSeconds returns the CPU time that the process has used.
func CPUSeconds() float64 {
	var created, exited, kernel, user syscall.Filetime
	process, err := syscall.GetCurrentProcess()
	if err != nil || syscall.GetProcessTimes(process, &created, &exited, &kernel, &user) != nil {
		return 0
	}
	seconds := func(t syscall.Filetime) float64 {
		return float64(uint64(t.HighDateTime)<<32|uint64(t.LowDateTime)) / 1e7
	}
	return seconds(kernel) + seconds(user)
}

// usage returns the process's CPU time and memory.
func usage() (cpuSeconds float64, memoryBytes int64) {
	_, memoryBytes = runtimeUsage()
	return CPUSeconds(), memoryBytes
}
