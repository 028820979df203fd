package spooldir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// markSafe marks the files that are finished and whose events are safe, and forgets them. One that cannot be marked
// is tried again later, and one that was modified or renamed is looked at again.
func (s *spooler) markSafe(ctx context.Context) {
	var waiting, marked []*file
	var failure error
	for _, f := range s.unmarked {
		if f.origin.Safe() < f.origin.Next() {
			waiting = append(waiting, f)
			continue
		}
		switch err := s.mark(ctx, f); {
		case err == nil:
			marked = append(marked, f)
		case errors.Is(err, errModified):
			s.warnPostponed(f.path(), err)
			s.requeue(f)
		case s.env.Drain && (errors.Is(err, errBeingWritten) || errors.Is(err, errTooYoung)):
			s.warnPostponed(f.path(), err)
			s.requeue(f)
		case errors.Is(err, errBeingWritten), errors.Is(err, errTooYoung):
			waiting = append(waiting, f)
		default:
			waiting = append(waiting, f)
			failure = cmp.Or(failure, err)
		}
	}
	s.unmarked = waiting
	synced := map[string]bool{}
	for _, f := range marked {
		if dir := filepath.Dir(f.path()); !synced[dir] && !absent(dir) {
			synced[dir] = true
			failure = cmp.Or(failure, inputfile.SyncDir(dir))
		}
		failure = cmp.Or(failure, s.dropFlumePosition(f))
		f.origin.Forget()
	}
	s.env.Health.Report("marking files", failure)
}

// mark renames, deletes or tracks a file, unless it has gone or another has taken its name.
func (s *spooler) mark(ctx context.Context, f *file) error {
	path := f.path()
	if info, err := os.Stat(path); err == nil && f.isSame(info) {
		if err := s.checkFinished(ctx, f, info); err != nil {
			return err
		}
	}
	info, err := os.Stat(path)
	switch {
	case absent(path) && f.info != nil: // the next listing may have it under another name
		return errModified
	case absent(path), err == nil && f.info != nil && !os.SameFile(info, f.info):
		if f.fault != nil {
			s.env.Log.Warn("a bad file went away before it could be set aside", "path", path, "offset", f.origin.Next(), "why", f.fault)
		}
		return nil
	case err == nil && f.info != nil && !f.isSame(info):
		return errModified
	case f.fault != nil:
		return s.setAside(f, f.fault)
	case err != nil:
		return err
	case s.WhenDone == "delete" && f.Text.Cut:
		err = s.keepUncutCopy(path)
	case s.WhenDone == "delete":
		err = os.Remove(path)
	case s.WhenDone == "track":
		err = inputfile.Replace(s.donePath(path), f.encode())
	default:
		_, err = inputfile.Move(path, path, s.DoneSuffix)
	}
	if err == nil {
		s.env.Metrics.Counter("completed_files").Add(1)
	}
	return err
}

// isSame reports whether info describes f as it was opened.
func (f *file) isSame(info fs.FileInfo) bool {
	return f.info != nil && os.SameFile(info, f.info) && info.Size() == f.info.Size() && info.ModTime().Equal(f.info.ModTime())
}

// keepUncutCopy renames a file instead of deleting it, because a dead letter holds only a part of one of its events.
func (s *spooler) keepUncutCopy(path string) error {
	target, err := inputfile.Move(path, path, s.DoneSuffix)
	if err == nil {
		s.env.Log.Warn("a file is not deleted, because a dead letter holds only a part of one of its events", "path", target)
	}
	return err
}

func (s *spooler) setAside(f *file, why error) error {
	target, err := inputfile.Move(f.path(), f.path(), s.BadSuffix)
	if err != nil {
		return fmt.Errorf("set aside a file (%w): %w", why, err)
	}
	s.env.Metrics.Counter("bad_files").Add(1)
	s.env.Log.Error("a file was set aside", "path", target, "offset", f.origin.Next(), "why", why)
	if s.env.Drain { // makes the drain fail
		s.env.Health.Report("reading every file", fmt.Errorf("%q was set aside: %w", target, why))
	}
	return nil
}
