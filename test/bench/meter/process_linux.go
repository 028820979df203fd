package meter

import "syscall"

// orphanless has the kernel kill a child if we die first.
func orphanless() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
