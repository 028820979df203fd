package console

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

var errClosed = fmt.Errorf(`standard output was closed when the agent started (%w); `+
	`redirect it to a file or a pipe, or write type = "null" to discard events`, unix.EBADF)

// wasClosed reports whether the process was started without this standard stream. The Go runtime, like daemon(3),
// then opens the null device in its place, for reading and writing. A shell's > /dev/null opens it for writing only.
func wasClosed(stream *os.File) bool {
	info, err := stream.Stat()
	if err != nil {
		return false // the write will fail, and say why
	}
	null, err := os.Stat(os.DevNull)
	if err != nil || !os.SameFile(info, null) {
		return false
	}
	flags, err := unix.FcntlInt(stream.Fd(), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_ACCMODE == unix.O_RDWR
}
