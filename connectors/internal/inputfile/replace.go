package inputfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// Replace gives a file new content, whole or not at all, even in a power loss. The file keeps its mode, and its
// owner and group where that is allowed, because another program may have to write to it.
func Replace(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	staged, err := os.CreateTemp(dir, ".sluice-*")
	if err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		owner := old.Sys().(*syscall.Stat_t)
		mode = old.Mode().Perm()
		_ = staged.Chown(-1, int(owner.Gid))
		_ = staged.Chown(int(owner.Uid), -1)
	}
	_, err = staged.Write(content)
	if err = errors.Join(err, staged.Chmod(mode), staged.Sync(), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(staged.Name()))
	}
	return SyncDir(dir)
}
