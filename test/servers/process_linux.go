package servers

import "syscall"

// dieWithParent has the kernel kill the child if we panic, time out or are killed.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
