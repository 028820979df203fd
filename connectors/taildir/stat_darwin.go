package taildir

import (
	"os"

	"golang.org/x/sys/unix"
)

func statPath(path string) (status, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	return fromStat(&st, max(st.Btim.Nano(), 0)), err
}

func statOpen(f *os.File) (status, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(f.Fd()), &st)
	return fromStat(&st, max(st.Btim.Nano(), 0)), err
}
