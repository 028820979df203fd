package rolling

import (
	"context"
	"errors"
)

// ErrBadName is what an [FS] wraps when a name can never be made: it is too long, holds a forbidden character, or
// leads through a file. Such an error must not quote the name, which may come from an event.
var ErrBadName = errors.New("the path cannot be made")

// ErrBusy is what Reclaim and Truncate return when they have begun something that takes time. The file is reclaimed
// again later.
var ErrBusy = errors.New("the file is still being recovered")

// FS is where the files go. Names have forward slashes. An error about a missing name wraps [io/fs.ErrNotExist].
type FS interface {
	// Parallel returns how many files may be worked on at once, each from a goroutine of its own.
	Parallel() int
	// MkdirAll makes a directory and its parents, so that they survive a crash.
	MkdirAll(ctx context.Context, dir string) error
	// SyncDir makes the creations, renames and removals in dir survive a crash.
	SyncDir(ctx context.Context, dir string) error
	// Exists reports whether the name is taken.
	Exists(ctx context.Context, name string) (bool, error)
	// Create makes a file, and fails with [io/fs.ErrExist] if there is one.
	Create(ctx context.Context, name string) (File, error)
	// Reclaim takes a file back from a writer that is gone, which in HDFS means recovering its lease, and returns
	// its size.
	Reclaim(ctx context.Context, name string) (size int64, err error)
	// Truncate cuts a reclaimed file to size, which may be its size now, and makes it survive a crash.
	Truncate(ctx context.Context, name string, size int64) error
	// Rename is atomic. It stays in one directory, and the new name is free.
	Rename(ctx context.Context, from, to string) error
	Remove(ctx context.Context, name string) error
}

// File is open for appending.
type File interface {
	// Append does not keep data.
	Append(ctx context.Context, data []byte) error
	// Sync makes all that was appended survive a crash.
	Sync(ctx context.Context) error
	// Close lets go of the file, even when it fails or ctx has ended. What was synced stays.
	Close(ctx context.Context) error
}
