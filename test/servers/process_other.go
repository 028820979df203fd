//go:build !linux

package servers

import "syscall"

// dieWithParent does nothing: only on Linux does a server end with a test process that crashes.
func dieWithParent(*syscall.SysProcAttr) {}
