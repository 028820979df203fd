package python

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/tetratelabs/wazero/experimental/sys"
	wasi "github.com/tetratelabs/wazero/sys"
)

// maxOpenFiles keeps a script that leaks files from filling the agent's memory with descriptors.
const maxOpenFiles = 128

// A mount shows a folder to one instance.
type mount struct {
	sys.UnimplementedFS
	folder *folder
	open   *int // the instance's files
}

// OpenFile implements [sys.FS].
func (m mount) OpenFile(name string, flag sys.Oflag, _ fs.FileMode) (sys.File, sys.Errno) {
	if flag&(sys.O_RDWR|sys.O_WRONLY|sys.O_CREAT|sys.O_TRUNC) != 0 {
		return nil, sys.EROFS
	}
	if *m.open >= maxOpenFiles {
		return nil, sys.EIO
	}
	n, errno := m.folder.find(name)
	if errno != 0 {
		return nil, errno
	}
	*m.open++
	return &file{node: n, reader: bytes.NewReader(n.content), open: m.open}, 0
}

// Stat implements [sys.FS].
func (m mount) Stat(name string) (wasi.Stat_t, sys.Errno) {
	n, errno := m.folder.find(name)
	return n.stat(), errno
}

// Lstat implements [sys.FS]. A folder shows a link as its target.
func (m mount) Lstat(name string) (wasi.Stat_t, sys.Errno) { return m.Stat(name) }

// Readlink implements [sys.FS].
func (mount) Readlink(string) (string, sys.Errno) { return "", sys.EINVAL }

func (n node) stat() wasi.Stat_t {
	if n.isDir() {
		return wasi.Stat_t{Mode: fs.ModeDir | 0o555, Nlink: 1}
	}
	return wasi.Stat_t{Mode: 0o444, Nlink: 1, Size: int64(len(n.content))}
}

// A file is a node that is open. It implements [sys.File].
type file struct {
	sys.UnimplementedFile
	node   node
	reader *bytes.Reader
	names  []string // of a directory, once it is being listed
	listed int
	open   *int
}

func (f *file) IsDir() (bool, sys.Errno) { return f.node.isDir(), 0 }

func (f *file) Stat() (wasi.Stat_t, sys.Errno) { return f.node.stat(), 0 }

func (f *file) Read(into []byte) (int, sys.Errno) {
	if f.node.isDir() {
		return 0, sys.EISDIR
	}
	n, _ := f.reader.Read(into) // the end is a read of nothing
	return n, 0
}

//nolint:govet // wazero's Seek returns an Errno.
func (f *file) Seek(offset int64, whence int) (int64, sys.Errno) {
	if offset == 0 && whence == io.SeekStart {
		f.listed = 0
	}
	at, err := f.reader.Seek(offset, whence)
	if err != nil {
		return 0, sys.EINVAL
	}
	return at, 0
}

func (f *file) Readdir(most int) (entries []sys.Dirent, _ sys.Errno) {
	if f.names == nil {
		f.names = slices.Sorted(maps.Keys(f.node.entries))
	}
	for ; f.listed < len(f.names) && (most <= 0 || len(entries) < most); f.listed++ {
		name := f.names[f.listed]
		// With no inode, the guest's C library would ask for each entry's status, and so read every file.
		entries = append(entries, sys.Dirent{Name: name, Type: f.node.entries[name], Ino: wasi.Inode(f.listed + 1)})
	}
	return entries, 0
}

func (f *file) Close() sys.Errno {
	*f.open--
	return 0
}
