package hugepage

import "golang.org/x/sys/unix"

// advise takes in the rest of the pages at both ends, which the Go heap has mapped too. Either call may fail.
func advise(start, bytes uintptr) {
	first, end := start&^(Size-1), (start+bytes+Size-1)&^(Size-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE) // for what is yet to be touched
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_COLLAPSE) // for the rest, from Linux 6.1
}
