package taildir

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// node names a file in a running system. An inode is reused, but then has another time of birth.
type node struct {
	device uint64 // may change with each mount, so it is never saved
	inode  uint64
	born   int64 // in Unix nanoseconds; 0 where the file system does not record it
}

// anywhere returns what is left of n after a restart.
func (n node) anywhere() node { return node{inode: n.inode, born: n.born} }

// stamp changes when a file's content does.
type stamp struct{ size, modified int64 }

type status struct {
	node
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
		node:    node{uint64(st.Dev), st.Ino, born}, //nolint:unconvert // the type of Dev differs between systems
		stamp:   stamp{st.Size, st.Mtim.Nano()},
		regular: st.Mode&unix.S_IFMT == unix.S_IFREG,
		deleted: st.Nlink == 0,
	}
}

// absent reports whether err only says that nothing has that name.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }
