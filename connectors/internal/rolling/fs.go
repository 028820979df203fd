package rolling

import (
	"context"
	"errors"
)

// ErrBadName is what an [FS] wraps when a name can never be made: it is too long, or holds a forbidden character.
// Such an error must not quote the name, which may come from an event.
var ErrBadName = errors.New("the path cannot be made")

// ErrNotDirectory is what an [FS] wraps when a name leads through a file.
var ErrNotDirectory = errors.New("the path leads through a file, which is not a directory")

// ErrRefused is what an [FS] or a [File] wraps when one directory takes no files or data for now, while others may.
// The system's own errors for permissions and quotas need no wrapping.
var ErrRefused = errors.New("the directory cannot be written")

// ErrUnrecoverable is what Reclaim wraps when taking a file back would destroy what it holds.
var ErrUnrecoverable = errors.New("cannot be recovered")

// ErrBusy is what Reclaim, ReadAt and Truncate wrap when the file needs more time. It is reclaimed again later.
var ErrBusy = errors.New("the file is still being recovered")

// ErrChangedOutside says that an unfinished file is not as the writer left it.
var ErrChangedOutside = errors.New("another program removed, moved or changed an unfinished file")

// FS is where the files go. Names have forward slashes. An error about a missing name wraps [io/fs.ErrNotExist].
type FS interface {
	// Parallel returns how many files may be worked on at once, each from a goroutine of its own.
	Parallel() int
	// MkdirAll makes a directory and its parents. They survive a crash once the directories that it returns are
	// synced, and it returns those even when it fails.
	MkdirAll(ctx context.Context, dir string) (changed []string, err error)
	// SyncDir makes the creations, renames and removals in dir survive a crash.
	SyncDir(ctx context.Context, dir string) error
	// Exists reports whether the name is taken.
	Exists(ctx context.Context, name string) (bool, error)
	// Create makes a file, and fails with [io/fs.ErrExist] if there is one.
	Create(ctx context.Context, name string) (File, error)
	// Reclaim takes a file back from a writer that is gone, which in HDFS means recovering its lease, and returns
	// its size.
	Reclaim(ctx context.Context, name string) (size int64, err error)
	// ReadAt fills data from a file, and fails with [io.EOF] if the file is too short.
	ReadAt(ctx context.Context, name string, data []byte, offset int64) error
	// Truncate cuts a reclaimed file to size, which may be its size now, and makes it survive a crash.
	Truncate(ctx context.Context, name string, size int64) error
	// Rename is atomic. It stays in one directory, and the new name is free.
	Rename(ctx context.Context, from, to string) error
	Remove(ctx context.Context, name string) error
}

// Reopener is an [FS] that can safely append to a file that it has closed. Only there can a writer have more
// unfinished files than descriptors.
type Reopener interface {
	// Reopen opens a file that was closed at this size.
	Reopen(ctx context.Context, name string, size int64) (File, error)
}

// File is open for appending.
type File interface {
	// Append does not keep data.
	Append(ctx context.Context, data []byte) error
	// Sync makes all that was appended survive a crash.
	Sync(ctx context.Context) error
	// Check fails with [ErrChangedOutside] unless the file's name still leads to it, and nobody else has changed its size.
	Check(ctx context.Context) error
	// ReadAt is like that of [FS], but reads this file whatever became of its name, as far as the filesystem can.
	ReadAt(ctx context.Context, data []byte, offset int64) error
	// Close lets go of the file, even when it fails or ctx has ended. What was synced stays.
	Close(ctx context.Context) error
}
