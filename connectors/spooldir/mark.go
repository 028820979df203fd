package spooldir

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// markSafe marks the files whose events are safe, and forgets them. One that cannot be marked is tried again later.
func (s *spooler) markSafe() {
	var waiting, marked []*file
	var failure error
	for _, f := range s.unmarked {
		if f.origin.Safe() < f.origin.Next() {
			waiting = append(waiting, f)
		} else if err := s.mark(f); err != nil {
			waiting, failure = append(waiting, f), cmp.Or(failure, err)
		} else {
			marked = append(marked, f)
		}
	}
	s.unmarked = waiting
	synced := map[string]bool{}
	for _, f := range marked {
		if dir := filepath.Dir(f.path()); !synced[dir] && !absent(dir) {
			synced[dir], failure = true, cmp.Or(failure, inputfile.SyncDir(dir))
		}
		failure = cmp.Or(failure, s.dropFlumesPlace(f))
		f.origin.Forget()
	}
	s.env.Health.Report("marking files", failure)
}

// mark renames, deletes or tracks a file, unless it has gone or another has taken its name.
func (s *spooler) mark(f *file) error {
	path := f.path()
	info, err := os.Stat(path)
	switch {
	case absent(path), err == nil && f.info != nil && !os.SameFile(info, f.info):
		if f.fault != nil {
			s.env.Log.Warn("a bad file went away before it could be set aside", "path", path, "offset", f.origin.Next(), "why", f.fault)
		}
		return nil
	case f.fault != nil:
		return s.setAside(f, f.fault)
	case err != nil:
		return err
	case !f.unchanged(info):
		return s.setAside(f, errChanged)
	case s.WhenDone == "delete":
		err = os.Remove(path)
	case s.WhenDone == "track":
		err = inputfile.Replace(s.donePath(path), nil)
	default:
		_, err = inputfile.Move(path, path, s.DoneSuffix)
	}
	if err == nil {
		s.env.Metrics.Counter("completed_files").Add(1)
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
