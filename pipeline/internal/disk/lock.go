package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// LockedError says that someone else holds a directory.
type LockedError struct{ Dir, Holder string }

func (e *LockedError) Error() string {
	return fmt.Sprintf("%s is in use by %s; stop that, or choose another directory", e.Dir, e.Holder)
}

// Lock makes a directory and claims it for purpose, until unlock is called or the process ends.
func Lock(dir, purpose string) (unlock func() error, err error) {
	if err := OS.MakeDir(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "lock")
	lock := flock.New(path)
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		holder, err := os.ReadFile(path)
		if err != nil || len(holder) == 0 {
			holder = []byte("another process")
		}
		return nil, &LockedError{dir, string(holder)}
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s (%s, since %s)", os.Getpid(), host, purpose, time.Now().Format(time.RFC3339))
	_ = os.WriteFile(path, []byte(holder), 0o600) // only for the message: a full disk must not keep the agent from draining
	return lock.Unlock, nil
}
