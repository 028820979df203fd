package spooldir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// entry is a file that is neither marked nor left out.
type entry struct {
	path     string
	modified time.Time
	info     fs.FileInfo // nil if it cannot be looked at
}

// list returns the files to read, oldest first. After an error it still returns those that it could find.
func (s *spooler) list() ([]entry, error) {
	var entries []entry
	unfinished := map[string]bool{} // by the paths that they will have
	err := s.walk(string(s.Path), func(path string) {
		if final, is := s.finalName(path); is {
			unfinished[final] = true
			return
		}
		if strings.HasSuffix(path, s.DoneSuffix) || strings.HasSuffix(path, s.BadSuffix) || !s.Admits(path) || s.tracked(path) {
			return
		}
		if info, err := os.Stat(path); err != nil {
			entries = append(entries, entry{path: path}) // reading it finds out why
		} else if info.Mode().IsRegular() {
			entries = append(entries, entry{path, info.ModTime(), info})
		}
	})
	s.env.Metrics.Gauge("unfinished_files").Store(int64(len(unfinished)))
	// A browser reserves the final name with an empty file.
	entries = slices.DeleteFunc(entries, func(e entry) bool { return unfinished[e.path] && e.info != nil && e.info.Size() == 0 })
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.path, b.path)) })
	return entries, err
}

// finalName returns path without the suffix that marks it as unfinished, if it has one.
func (s *source) finalName(path string) (final string, unfinished bool) {
	for _, suffix := range s.UnfinishedSuffixes {
		if n := len(path) - len(suffix); n > 0 && strings.EqualFold(path[n:], suffix) {
			return path[:n], true
		}
	}
	return path, false
}

// walk visits what is in dir, except for directories and names that start with a dot.
func (s *spooler) walk(dir string, visit func(path string)) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		_, unfinished := s.finalName(path)
		switch {
		case strings.HasPrefix(e.Name(), "."):
		case !e.IsDir():
			visit(path)
		case s.Recursive && !unfinished:
			if below := s.walk(path, visit); !errors.Is(below, fs.ErrNotExist) {
				err = cmp.Or(err, below)
			}
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// absent is not the opposite of exists: a path that cannot be looked at is neither.
func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
