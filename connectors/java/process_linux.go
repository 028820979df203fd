package java

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// attributes keep a terminal's Ctrl-C from the JVM, and end even a frozen one when the agent is killed.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// widen lets a pipe take a usual batch in one write.
func widen(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) }) // a narrow one is only slower
	}
}
