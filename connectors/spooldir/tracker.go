package spooldir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

func (s *source) trackerDir() string {
	return cmp.Or(string(s.TrackerDir), filepath.Join(string(s.Path), ".flumespool"))
}

func (s *source) progressPath() string { return filepath.Join(s.trackerDir(), ".flumespool-main.meta") }

// donePath returns the path that exists once the file at path is completed.
func (s *source) donePath(path string) string {
	if s.WhenDone == "track" {
		path = filepath.Join(s.trackerDir(), path[len(filepath.Clean(string(s.Path))):])
	}
	return path + s.DoneSuffix
}

// tracked reports whether a file in the tracker directory says that the file at path is completed, as it is now.
func (s *spooler) tracked(path string) bool {
	if s.WhenDone != "track" {
		return false
	}
	marker, err := os.Lstat(s.donePath(path))
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	if marker.Size() > 0 {
		id, found := s.trackedAs(path)
		return found && id.unchanged(info)
	}
	if info.ModTime().After(marker.ModTime()) && !s.warned[path] {
		s.warned[path] = true
		s.env.Log.Warn("a file has changed since it was completed; to have it read again, give it a new name", "path", path)
	}
	return true
}

// trackedAs returns the identity that the file at path had when it was completed. Flume's marker files are empty, so
// they give none.
func (s *source) trackedAs(path string) (id identity, found bool) {
	const maxMarker = 64 << 10
	if s.WhenDone != "track" {
		return id, false
	}
	marker, err := open(s.donePath(path))
	if err != nil {
		return id, false
	}
	defer marker.Close()
	err = json.NewDecoder(io.LimitReader(marker, maxMarker)).Decode(&id)
	return id, err == nil && id.Version == identityVersion && id.End >= 0 && id.Size >= 0
}

// flumePosition is Flume's position in the file that it had half read.
type flumePosition struct {
	progress
	written time.Time
}

func (s *spooler) loadFlumePosition() {
	handle, err := open(s.progressPath())
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	var info fs.FileInfo
	if err == nil {
		defer handle.Close()
		info, err = handle.Stat()
	}
	if err == nil {
		s.flume.written = info.ModTime()
		s.flume.progress, err = parseProgress(handle, info.Size())
	}
	if err != nil {
		s.env.Log.Warn("Flume's place in a half-read file is unknown, so lines may be repeated", "path", s.progressPath(), "why", err)
	}
}

// isAt reports whether the position belongs to f. Flume may have spelled the directory in another way.
func (p flumePosition) isAt(f *file) bool {
	dir, name := filepath.Split(p.path)
	if name != filepath.Base(f.path()) {
		return false
	}
	theirs, err := os.Stat(dir)
	ours, _ := os.Stat(filepath.Dir(f.path()))
	return err == nil && os.SameFile(theirs, ours)
}

// takeOver moves f forward to where Flume left it.
func (s *spooler) takeOver(f *file, handle *os.File) {
	if p := s.flume; p.isAt(f) && p.offset > f.origin.Next() && p.offset <= f.Size &&
		!inputfile.IsCompressed(f.path(), handle) && !f.info.ModTime().After(p.written) {
		f.origin.Skip(p.offset)
	}
}

// dropFlumePosition keeps Flume's position from being applied to a later file that has f's name.
func (s *spooler) dropFlumePosition(f *file) error {
	if !s.flume.isAt(f) {
		return nil
	}
	s.flume.offset = 0
	if err := os.Remove(s.progressPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// handBack tells Flume where to continue in the oldest half-read file. It does nothing without a tracker directory.
func (s *spooler) handBack() error {
	var oldest *file
	for _, origin := range s.in.Origins() {
		f := &file{origin: origin}
		if json.Unmarshal(origin.State(), &f.identity) == nil && origin.Safe() > 0 && !inputfile.HasCompressedName(f.path()) &&
			(oldest == nil || f.Modified < oldest.Modified) {
			oldest = f
		}
	}
	if oldest == nil || !exists(s.trackerDir()) {
		return nil
	}
	p := progress{oldest.path(), oldest.origin.Safe()}
	if s.flume.isAt(oldest) {
		p.path = s.flume.path // Flume compares paths as text
	}
	if err := inputfile.Replace(s.progressPath(), p.encode()); err != nil {
		return fmt.Errorf("%q is out of date, so Flume would repeat lines: %w", s.progressPath(), err)
	}
	return nil
}
