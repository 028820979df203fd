// Package disk is the part of a filesystem that Sluice's storage uses, so that tests can supply one that fails.
package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// FS is a filesystem. A file's content is durable after [File.Sync], and its name after SyncDir.
type FS interface {
	// MakeDir makes a directory and its parents, durably.
	MakeDir(dir string) error
	// List returns the names in a directory, sorted.
	List(dir string) ([]string, error)
	// Open takes the flags of [os.OpenFile].
	Open(path string, flag int) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Sync() error
	// IsAt reports whether path still names this file. It does not once the file was removed, renamed or replaced.
	IsAt(path string) (bool, error)
}

// Create is the flag that opens a file empty, for writing.
const Create = os.O_RDWR | os.O_CREATE | os.O_TRUNC

// Replace gives a file new content, durably. After a crash it has the old content or the new.
func Replace(fsys FS, path string, content []byte) error {
	temporary := path + ".tmp"
	f, err := fsys.Open(temporary, Create)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(content, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temporary, path)
	}
	if err != nil {
		_ = fsys.Remove(temporary) // gives back its space; the next Replace would overwrite it anyway
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// ReadFile returns a file's content.
func ReadFile(fsys FS, path string) ([]byte, error) {
	f, err := fsys.Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(f, 0, size))
}
