package file

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback starts the work of a coming fsync. It waits for nothing, so any error is left for that to report.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
