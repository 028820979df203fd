package taildir

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/pipeline"
)

func (s *source) checkIdle() error {
	switch {
	case s.WhenIdle == "move" && s.MoveTo == "":
		return pipeline.KeyErrorf("when_idle", `"move" needs a directory; add move_to`)
	case s.WhenIdle != "move" && s.MoveTo != "":
		return pipeline.KeyErrorf("move_to", `it has no effect without when_idle = "move"; add that, or remove it`)
	case s.WhenIdle == "delete" && s.StartAt == "end":
		return pipeline.KeyErrorf("when_idle", `with start_at = "end", "delete" would destroy lines that were never read; use "move"`)
	}
	return nil
}

func (s *source) cleansUp() bool { return s.WhenIdle == "move" || s.WhenIdle == "delete" }

// idle reports whether f is to be moved or deleted once all of it is read and safe. A file that no pattern matches is
// left to the program that rotated it.
func (t *tailer) idle(f *file) bool {
	return t.cleansUp() && f.scan == t.scans && time.Since(time.Unix(0, f.status.modified)) >= t.IdleTimeout &&
		(t.env.Drain || f.quietFor(min(t.IdleTimeout, t.RotateWait))) // the file's time may come from another machine's clock
}

// cleanUpIdle moves or deletes the idle files whose every byte is safe. The next scan treats that like a rotation, so a
// write at the last moment is still read.
func (t *tailer) cleanUpIdle() {
	for _, f := range t.files {
		if !f.retired && t.idle(f) && !f.behind() && f.origin.Safe() >= f.length() {
			f.idleErr = t.cleanUp(f)
		}
	}
}

func (t *tailer) cleanUp(f *file) error {
	path := f.path()
	dir := filepath.Dir(f.path())
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || dir == string(t.MoveTo) {
		return nil // it is gone, is a link, or has been moved already
	}
	if st, err := statPath(path); err != nil || st != f.status {
		return nil // the next scan finds out what has happened
	}
	if a := f.id.Archive; a.Compressed && (!a.Examined || a.Skipped) {
		return nil // it has not been read
	}
	if t.WhenIdle == "delete" && f.id.Text.Cut {
		if !t.warned[path] {
			t.warned[path] = true
			t.env.Log.Warn("a file is not deleted, because a dead letter holds only a part of one of its events", "path", path)
		}
		return nil
	}
	if time.Since(f.keptOpen) < t.RotateWait || t.open(f) != nil || t.keptOpen(f) {
		return nil
	}
	f.id.Finished = true
	f.save()
	if t.WhenIdle == "delete" {
		return errors.Join(os.Remove(path), inputfile.SyncDir(dir))
	}
	if err := os.MkdirAll(string(t.MoveTo), 0o755); err != nil {
		return err
	}
	_, err := inputfile.Move(path, filepath.Join(string(t.MoveTo), filepath.Base(path)), "")
	return errors.Join(err, inputfile.SyncDir(dir))
}
