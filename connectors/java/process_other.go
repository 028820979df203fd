//go:build !linux

package java

import (
	"os"
	"syscall"
)

// attributes keep a terminal's Ctrl-C from the JVM. It exits by itself when the agent's end of the pipe closes.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func widen(*os.File) {}
