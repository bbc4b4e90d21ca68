package propagator

import (
	"runtime"
	"syscall"
)

// niceness gives a thread about a tenth of the share that others get, when they want the same core.
const niceness = 10

// lowerPriority makes the calling goroutine yield to the other programs on its host, for as long as it
// lives. Linux keeps a priority for each thread. A refusal only leaves it as it was.
func lowerPriority() {
	runtime.LockOSThread()
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, syscall.Gettid(), niceness)
}
