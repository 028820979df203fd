package inputfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// WriterOf looks for a writer of a file that is open for reading.
// It asks for a read lease, which Linux refuses while there is a writer, and gives that back at once.
func WriterOf(handle *os.File) Writer {
	if isRemote(handle) {
		return WriterUnknown
	}
	_, err := unix.FcntlInt(handle.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return WriterOpen
	}
	if err != nil {
		return WriterUnknown
	}
	_, _ = unix.FcntlInt(handle.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // fails only if the lease has ended
	return WriterClosed
}

// isRemote reports whether other machines may write to the file. A lease says nothing about those.
func isRemote(handle *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(handle.Fd()), &system) != nil {
		return true
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC:
		return true
	}
	return false
}
