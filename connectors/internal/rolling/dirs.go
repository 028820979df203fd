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
// is gone: what that costs is found by checking the files. It returns the faults of the files' directories by name.
func (w *Writer) syncDirs(ctx context.Context, files []entry) (refused map[string]error, err error) {
	changed := w.changedDirs
	w.changedDirs = nil
	dirs := slices.Clone(changed)
	for _, e := range files {
		dirs = append(dirs, path.Dir(e.inUse))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)

	faults := make([]error, len(dirs))
	err = each(w.parallel(), len(dirs), func(i int) error {
		switch err := w.fs.SyncDir(ctx, dirs[i]); {
		case absent(err):
		case isDirectoryFault(err) && !slices.Contains(changed, dirs[i]):
			faults[i] = err
		default:
			return err
		}
		return nil
	})
	refused = map[string]error{}
	for i, fault := range faults {
		if fault != nil {
			refused[dirs[i]] = fault
		}
	}
	return refused, err
}
