package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// OS is the real filesystem. What it creates is private to the agent's user, since it holds events.
var OS FS = osFS{}

type osFS struct{}

func (o osFS) MakeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := o.MakeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	created, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	inheritOwner(created)
	return errors.Join(created.Close(), o.SyncDir(parent))
}

func (osFS) List(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (osFS) Open(path string, flag int) (File, error) {
	creates := flag&os.O_CREATE != 0
	if creates {
		flag |= syscall.O_NOFOLLOW // root must not be led to overwrite, or give away, some other file
	}
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	if creates {
		inheritOwner(f)
	}
	return osFile{f}, nil
}

func (osFS) Rename(from, to string) error { return os.Rename(from, to) }
func (osFS) Remove(path string) error     { return os.Remove(path) }

func (osFS) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f osFile) IsAt(path string) (bool, error) {
	open, err := f.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && os.SameFile(open, named), err
}

// inheritOwner gives what root creates to the owner of the directory that it is in. An agent that runs as that
// user can then still open it.
func inheritOwner(created *os.File) {
	if os.Geteuid() != 0 {
		return
	}
	parent, err := os.Stat(filepath.Dir(created.Name()))
	if err != nil {
		return
	}
	if owner := parent.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		_ = created.Chown(int(owner.Uid), int(owner.Gid)) // a container or a file system may forbid it
	}
}
