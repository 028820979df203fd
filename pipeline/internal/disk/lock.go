package disk

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// LockFile is the name of the file by which a directory is claimed.
const LockFile = "lock"

// LockedError says that someone else holds a directory.
type LockedError struct{ Dir, Holder string }

func (e *LockedError) Error() string {
	return fmt.Sprintf("%s is in use by %s; stop that, or choose another directory", e.Dir, e.Holder)
}

// Lock is a claim on a directory. It lasts until Unlock, or the end of the process.
type Lock struct {
	dir, holder string
	file        *flock.Flock
}

// LockDir makes a directory and claims it for purpose.
func LockDir(dir, purpose string) (*Lock, error) {
	host, _ := os.Hostname() // only for the message
	holder := fmt.Sprintf("process %d on %s (%s, since %s)", os.Getpid(), host, purpose, time.Now().Format(time.RFC3339))
	l := &Lock{dir: dir, holder: holder}
	if err := l.claim(); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Lock) path() string { return filepath.Join(l.dir, LockFile) }

func (l *Lock) claim() error {
	if err := OS.MakeDir(l.dir); err != nil {
		return err
	}
	created, err := OS.Open(l.path(), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	defer created.Close()
	file := flock.New(l.path())
	locked, err := file.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		holder, _ := os.ReadFile(l.path()) // only for the message
		return &LockedError{l.dir, cmp.Or(string(holder), "another process")}
	}
	_ = os.WriteFile(l.path(), []byte(l.holder), 0o600) // only for the message: a full disk must not keep the agent from draining
	l.file = file
	return nil
}

// Renew claims the directory again if its lock file was removed or replaced.
func (l *Lock) Renew() error {
	held, err := l.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(l.path()); err == nil && os.SameFile(held, named) {
		return nil
	}
	stale := l.file
	if err := l.claim(); err != nil {
		return err
	}
	return stale.Unlock()
}

// Unlock gives the directory up.
func (l *Lock) Unlock() error { return l.file.Unlock() }
