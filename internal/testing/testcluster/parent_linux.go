package testcluster

import "syscall"

// dieWithParent leaves no process behind even if this one is killed. Its own
// group keeps a Ctrl-C from reaching the child before this one has wound down.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
