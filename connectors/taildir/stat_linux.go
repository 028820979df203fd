package taildir

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func statPath(path string) (status, error) { return statAt(unix.AT_FDCWD, path, 0) }

func statOpen(f *os.File) (status, error) { return statAt(int(f.Fd()), "", unix.AT_EMPTY_PATH) }

func statAt(fd int, path string, flags int) (status, error) {
	var x unix.Statx_t
	err := unix.Statx(fd, path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &x)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // an old kernel, or a container that filters calls
		var st unix.Stat_t
		err = unix.Fstatat(fd, path, &st, flags)
		return fromStat(&st, 0), err
	}
	s := status{
		fileID:  fileID{device: unix.Mkdev(x.Dev_major, x.Dev_minor), inode: x.Ino},
		stamp:   stamp{int64(x.Size), nanoseconds(x.Mtime)},
		regular: x.Mode&unix.S_IFMT == unix.S_IFREG,
		deleted: x.Nlink == 0,
	}
	if x.Mask&unix.STATX_BTIME != 0 && !ignoreBirths {
		s.born = nanoseconds(x.Btime)
	}
	return s, err
}

func nanoseconds(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
