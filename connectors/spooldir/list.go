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

// list returns the files to read, oldest first. After an error it still returns those that it could find.
func (s *spooler) list() ([]string, error) {
	type entry struct {
		path     string
		modified time.Time
	}
	var entries []entry
	read := map[string]bool{}
	for _, f := range s.unmarked {
		read[f.path()] = true
	}
	err := s.walk(string(s.Path), func(path string) {
		if read[path] || strings.HasSuffix(path, s.DoneSuffix) || strings.HasSuffix(path, s.BadSuffix) || !s.Admits(path) ||
			s.tracked(path) {
			return
		}
		if info, err := os.Stat(path); err != nil {
			entries = append(entries, entry{path: path}) // reading it finds out why
		} else if info.Mode().IsRegular() && (s.env.Drain || time.Since(info.ModTime()).Abs() >= s.MinAge) {
			entries = append(entries, entry{path, info.ModTime()})
		}
	})
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.path, b.path)) })
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.path
	}
	return paths, err
}

// walk visits what is in dir, except for directories and names that start with a dot.
func (s *spooler) walk(dir string, visit func(path string)) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		switch path := filepath.Join(dir, e.Name()); {
		case strings.HasPrefix(e.Name(), "."):
		case !e.IsDir():
			visit(path)
		case s.Recursive:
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
