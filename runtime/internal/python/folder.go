package python

import (
	"errors"
	"io/fs"
	"path"
	"sync"

	"github.com/tetratelabs/wazero/experimental/sys"
)

// maxFolderBytes bounds what a folder holds in memory, since a script may read all that it can see.
const (
	maxFolderBytes = 256 << 20
	bytesPerEntry  = 256 // of a directory
)

// A folder is a tree of files that a program's instances may read. It reads each file and directory once, so an instance
// that starts later runs the code that was checked, whatever has happened on the disk since.
type folder struct {
	at    string // the path that the interpreter knows it by
	files source

	mu    sync.Mutex
	nodes map[string]node
	bytes int64
}

// A source is what a folder reads from.
type source interface {
	fs.FS
	// shows reports whether a regular file or a directory is part of the folder.
	shows(name string, isDir bool) bool
	// read returns a file that is shown.
	read(name string) ([]byte, error)
}

// A node is a file, or else a directory. It never changes.
type node struct {
	content []byte
	entries map[string]fs.FileMode // the type of each; nil for a file
}

func (n node) isDir() bool { return n.entries != nil }

// whole is a source that hides nothing.
type whole struct{ fs.FS }

func (whole) shows(string, bool) bool { return true }

func (w whole) read(name string) ([]byte, error) { return fs.ReadFile(w.FS, name) }

func newFolder(at string, files fs.FS) *folder {
	return &folder{at: at, files: whole{files}, nodes: map[string]node{}}
}

// add puts a file into the top directory, in place of any with that name. No instance may have started yet.
func (f *folder) add(name string, content []byte) {
	top, _ := f.find(".") // the top is always found
	top.entries[name] = 0
	f.nodes[name] = node{content: content}
}

// opened returns the content of each file that has been read, by its name.
func (f *folder) opened() map[string][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	files := map[string][]byte{}
	for name, n := range f.nodes {
		if !n.isDir() {
			files[name] = n.content
		}
	}
	return files
}

func (f *folder) find(name string) (node, sys.Errno) {
	name = path.Clean(name)
	if !fs.ValidPath(name) {
		return node{}, sys.ENOENT
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.findLocked(name)
}

func (f *folder) findLocked(name string) (node, sys.Errno) {
	if n, known := f.nodes[name]; known {
		return n, 0
	}
	if name == "." {
		// A folder that is missing or closed is empty, since the interpreter cannot start with a mount that it cannot open.
		f.nodes[name], _ = f.list(name)
		return f.nodes[name], 0
	}
	parent, errno := f.findLocked(path.Dir(name))
	if errno != 0 {
		return node{}, errno
	}
	kind, listed := parent.entries[path.Base(name)]
	if !listed {
		return node{}, sys.ENOENT
	}
	n, err := f.load(name, kind)
	if errors.Is(err, fs.ErrPermission) {
		return node{}, sys.EACCES
	} else if err != nil {
		return node{}, sys.EIO
	}
	f.nodes[name] = n
	f.bytes += int64(len(n.content) + bytesPerEntry*len(n.entries))
	return n, 0
}

var errFolderFull = errors.New("the script has read too much")

func (f *folder) load(name string, kind fs.FileMode) (node, error) {
	if f.bytes > maxFolderBytes {
		return node{}, errFolderFull
	}
	if kind.IsDir() {
		return f.list(name)
	}
	info, err := fs.Stat(f.files, name)
	if err != nil {
		return node{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFolderBytes-f.bytes {
		return node{}, errFolderFull
	}
	content, err := f.files.read(name)
	return node{content: content}, err
}

// list leaves out pipes and devices, on which a read could outlast any timeout.
func (f *folder) list(dir string) (node, error) {
	n := node{entries: map[string]fs.FileMode{}}
	listed, err := fs.ReadDir(f.files, dir)
	for _, entry := range listed {
		name := path.Join(dir, entry.Name())
		kind := entry.Type()
		if kind&fs.ModeSymlink != 0 {
			if target, err := fs.Stat(f.files, name); err == nil {
				kind = target.Mode().Type()
			}
		}
		if (kind.IsRegular() || kind.IsDir()) && f.files.shows(name, kind.IsDir()) {
			n.entries[entry.Name()] = kind
		}
	}
	return n, err
}
