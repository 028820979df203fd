package rolling

import (
	"context"
	"path"
	"slices"
)

// makeDir makes a directory, which survives a crash after the next syncDirs.
func (w *Writer) makeDir(ctx context.Context, dir string) error {
	changed, err := w.fs.MkdirAll(ctx, path.Clean(dir))
	w.changedDirs = append(w.changedDirs, changed...)
	return err
}

// syncDirs syncs the directories that hold these files, and those that makeDir has changed. It passes over any that
// is gone: what that costs is found by checking the files.
func (w *Writer) syncDirs(ctx context.Context, files []entry) error {
	dirs := w.changedDirs
	w.changedDirs = nil
	for _, e := range files {
		dirs = append(dirs, path.Dir(e.inUse))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	return each(w.parallel(), len(dirs), func(i int) error {
		if err := w.fs.SyncDir(ctx, dirs[i]); !absent(err) {
			return err
		}
		return nil
	})
}
