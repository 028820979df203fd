package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

func (disk) Parallel() int { return 1 }

func (d disk) MkdirAll(_ context.Context, dir string) error {
	dir = d.resolve(dir)
	var missing []string
	for name := dir; name != filepath.Dir(name); name = filepath.Dir(name) {
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, name)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return classify(err)
	}
	for _, name := range missing {
		if err := syncDir(filepath.Dir(name)); err != nil {
			return err
		}
	}
	return nil
}

func (d disk) SyncDir(_ context.Context, dir string) error { return classify(syncDir(d.resolve(dir))) }

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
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
	f, err := os.OpenFile(d.resolve(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return diskFile{f}, nil
}

func (d disk) Reclaim(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(d.resolve(name))
	if err != nil {
		return 0, classify(err)
	}
	return info.Size(), nil
}

func (d disk) Truncate(_ context.Context, name string, size int64) error {
	f, err := os.OpenFile(d.resolve(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Sync(), f.Close())
}

func (d disk) Rename(_ context.Context, from, to string) error {
	return os.Rename(d.resolve(from), d.resolve(to))
}

func (d disk) Remove(_ context.Context, name string) error {
	return classify(os.Remove(d.resolve(name)))
}

// classify marks the errors that are the name's fault rather than the disk's.
func classify(err error) error {
	for _, errno := range []syscall.Errno{syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EILSEQ} {
		if errors.Is(err, errno) {
			return fmt.Errorf("%w: %w", rolling.ErrBadName, errno)
		}
	}
	return err
}

type diskFile struct{ file *os.File }

// Append writes in pieces, so that the disk works on one while the next is copied.
func (f diskFile) Append(_ context.Context, data []byte) error {
	for piece := range slices.Chunk(data, 512<<10) {
		if _, err := f.file.Write(piece); err != nil {
			return err
		}
		startWriteback(f.file)
	}
	return nil
}

func (f diskFile) Sync(context.Context) error  { return f.file.Sync() }
func (f diskFile) Close(context.Context) error { return f.file.Close() }
