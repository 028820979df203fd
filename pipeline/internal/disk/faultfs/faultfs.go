// Package faultfs is a filesystem in memory that fails on demand, and forgets what a power cut would.
package faultfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// ErrKilled is the fault that simulates the end of the process. Unlike other faults, it does not drop unsynced data.
var ErrKilled = errors.New("the process was killed")

// FS implements [disk.FS]. Directories need not be made. The zero value is empty and has no faults.
type FS struct {
	// Fault, if set, is asked before each change: "create", "write", "sync", "rename", "remove" or "syncdir".
	// A write that fails stores a part. A sync that fails drops what it should have stored, as Linux does.
	Fault func(operation, path string) error
	// Space, if not 0, bounds the size of all files together.
	Space int64
	// IgnoreSync makes a file's Sync do nothing, to show that a test would notice.
	IgnoreSync bool

	mu      sync.Mutex
	names   map[string]*inode
	durable map[string]*inode
	changes []change // of names, since their directory was synced
}

// change takes one name from a file, gives it another, or both at once.
type change struct {
	from, to string
	file     *inode
}

func (c change) apply(names map[string]*inode) {
	if names[c.from] == c.file {
		delete(names, c.from)
	}
	if c.to != "" {
		names[c.to] = c.file
	}
}

func (f *FS) fault(operation, path string) error {
	if f.names == nil {
		f.names = map[string]*inode{}
		f.durable = map[string]*inode{}
	}
	if f.Fault == nil {
		return nil
	}
	return f.Fault(operation, path)
}

func (f *FS) change(operation string, c change) error {
	if c.file == nil {
		return fs.ErrNotExist
	}
	if err := f.fault(operation, max(c.from, c.to)); err != nil {
		return err
	}
	c.apply(f.names)
	f.changes = append(f.changes, c)
	return nil
}

// MakeDir does nothing.
func (f *FS) MakeDir(string) error { return nil }

// List implements [disk.FS].
func (f *FS) List(dir string) (names []string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(f.names)) {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	return names, nil
}

// Open implements [disk.FS].
func (f *FS) Open(path string, flag int) (disk.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.names[path] == nil && flag&os.O_CREATE != 0 || flag&os.O_TRUNC != 0 {
		if err := f.change("create", change{to: path, file: new(inode)}); err != nil {
			return nil, err
		}
	}
	if f.names[path] == nil {
		return nil, fs.ErrNotExist
	}
	return file{f, path, f.names[path]}, nil
}

// Rename implements [disk.FS].
func (f *FS) Rename(from, to string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.change("rename", change{from, to, f.names[from]})
}

// Remove implements [disk.FS].
func (f *FS) Remove(path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.change("remove", change{from: path, file: f.names[path]})
}

// SyncDir implements [disk.FS].
func (f *FS) SyncDir(dir string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.fault("syncdir", dir); err != nil {
		return err
	}
	f.changes = slices.DeleteFunc(f.changes, func(c change) bool {
		inDir := filepath.Dir(max(c.from, c.to)) == dir
		if inDir {
			c.apply(f.durable)
		}
		return inDir
	})
	return nil
}

// Used returns the size of all files together.
func (f *FS) Used() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.used()
}

func (f *FS) used() (n int64) {
	for _, file := range f.names {
		n += int64(len(file.cached))
	}
	return n
}

// PowerCut returns what a power cut would leave of f, as a filesystem without faults: all that was synced, and a random
// choice of the rest, down to single sectors.
func (f *FS) PowerCut(random *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := map[string]*inode{}
	maps.Copy(names, f.durable)
	for _, c := range f.changes {
		if random.IntN(2) == 0 {
			c.apply(names)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		names[path] = names[path].afterPowerCut(random)
	}
	return &FS{names: names, durable: maps.Clone(names), IgnoreSync: f.IgnoreSync}
}
