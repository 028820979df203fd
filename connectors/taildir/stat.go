package taildir

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// fileID identifies a file while its file system stays mounted. An inode can be reused, but it then has another birth
// time.
type fileID struct {
	device uint64 // may change with each mount, so it is never saved
	inode  uint64
	born   int64 // in Unix nanoseconds; 0 where the file system does not record it
}

// withoutDevice returns the part of n that stays valid across a restart.
func (n fileID) withoutDevice() fileID { return fileID{inode: n.inode, born: n.born} }

// stamp changes when a file's content does.
type stamp struct{ size, modified int64 }

type status struct {
	fileID
	stamp
	regular bool
	deleted bool
}

// ignoreBirths lets tests stand in for a file system that records none.
var ignoreBirths bool

func fromStat(st *unix.Stat_t, born int64) status {
	if ignoreBirths {
		born = 0
	}
	return status{
		fileID:  fileID{uint64(st.Dev), st.Ino, born}, //nolint:unconvert // the type of Dev differs between systems
		stamp:   stamp{st.Size, st.Mtim.Nano()},
		regular: st.Mode&unix.S_IFMT == unix.S_IFREG,
		deleted: st.Nlink == 0,
	}
}

// isNotExist reports whether err only says that nothing has that name.
func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}
