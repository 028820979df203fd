package journal

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// Exists reports whether a directory holds a journal.
func Exists(dir string) bool {
	names, _ := disk.OS.List(dir) // what cannot be listed cannot be opened
	for _, name := range names {
		if parseSegmentName(name, new(segment)) {
			return true
		}
	}
	return false
}

// Delete removes the files of a journal that is closed.
func Delete(dir string) error {
	names, err := disk.OS.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The witness goes first and the last segment last, so that a journal that is half deleted has no damage.
	own := []string{witnessFile, spareFile, nextFile}
	for _, name := range names {
		if parseSegmentName(name, new(segment)) {
			own = append(own, name)
		}
	}
	for _, name := range append(own, disk.LockFile) {
		if err := disk.OS.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
