package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
)

// disk is the local filesystem, with the directory that relative names count from. It ignores contexts: a system
// call cannot be interrupted, and giving up between two would only repeat the work.
type disk string

func (d disk) resolve(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(string(d), name)
}

var _ rolling.Reopener = disk("")

// Parallel lets the fsyncs of many files share one commit of the filesystem's journal.
func (disk) Parallel() int { return 32 }

func (d disk) MkdirAll(_ context.Context, dir string) (changed []string, err error) {
	dir = d.resolve(dir)
	for name := dir; name != filepath.Dir(name); name = filepath.Dir(name) {
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parent, err := filepath.Abs(filepath.Dir(name)) // or SyncDir would resolve it again
		if err != nil {
			return nil, err
		}
		changed = append(changed, parent)
	}
	err = os.MkdirAll(dir, 0o777)
	if errors.Is(err, fs.ErrExist) { // a link that leads nowhere
		return changed, rolling.ErrNotDirectory
	}
	return changed, classify(err)
}

func (d disk) SyncDir(_ context.Context, dir string) error {
	f, err := os.Open(d.resolve(dir))
	if err != nil {
		return classify(err)
	}
	return errors.Join(f.Sync(), f.Close())
}

func (d disk) Exists(_ context.Context, name string) (bool, error) {
	_, err := os.Lstat(d.resolve(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, classify(err)
}

func (d disk) Create(_ context.Context, name string) (rolling.File, error) {
	return openFile(d.resolve(name), os.O_CREATE|os.O_EXCL, 0)
}

func (d disk) Reopen(_ context.Context, name string, size int64) (rolling.File, error) {
	f, err := openFile(d.resolve(name), 0, size)
	return f, classify(err)
}

func (d disk) Reclaim(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(d.resolve(name))
	if err != nil {
		return 0, classify(err)
	}
	if !info.Mode().IsRegular() {
		return 0, fs.ErrNotExist // something else has taken the file's name
	}
	return info.Size(), nil
}

func (d disk) ReadAt(_ context.Context, name string, data []byte, offset int64) error {
	f, err := os.Open(d.resolve(name))
	if err != nil {
		return classify(err)
	}
	_, err = f.ReadAt(data, offset)
	return errors.Join(err, f.Close())
}

func (d disk) Truncate(_ context.Context, name string, size int64) error {
	f, err := os.OpenFile(d.resolve(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Sync(), f.Close())
}

func (d disk) Rename(_ context.Context, from, to string) error {
	return classify(os.Rename(d.resolve(from), d.resolve(to)))
}

func (d disk) Remove(_ context.Context, name string) error {
	return classify(os.Remove(d.resolve(name)))
}

// classify marks the errors that are the name's fault rather than the disk's.
func classify(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return rolling.ErrNotDirectory
	}
	for _, errno := range []syscall.Errno{syscall.ENAMETOOLONG, syscall.EILSEQ} {
		if errors.Is(err, errno) {
			return fmt.Errorf("%w: %w", rolling.ErrBadName, errno)
		}
	}
	return err
}
