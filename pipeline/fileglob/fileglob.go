// Package fileglob finds the files that a config names with a glob or a directory.
//
// It is outside the compatibility promise: its API may change in any release.
package fileglob

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Expand returns the files that an absolute path stands for, sorted: the file itself, those directly in a directory,
// or those that a glob matches. It passes over hidden files, and editors' backups, whose names end in ~.
// A path that leads nowhere gives an error that matches [fs.ErrNotExist].
func Expand(path string) (files []string, err error) {
	base, glob := split(path)
	if info, err := os.Stat(base); err != nil {
		return nil, err
	} else if !info.IsDir() && glob == "" {
		return []string{path}, nil
	}
	isDir := glob == ""
	if isDir {
		glob = "*"
	}
	names, err := doublestar.Glob(os.DirFS(base), glob,
		doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range names {
		if !strings.HasSuffix(name, "~") {
			files = append(files, filepath.Join(base, name))
		}
	}
	if len(files) == 0 && !isDir {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	slices.Sort(files)
	return files, nil
}

// Base returns the longest part of a path that exists. That is where the files of a glob come and go.
func Base(path string) string {
	base, _ := split(path)
	return base
}

// split takes what exists literally, so that a config's own directory may have a name such as "[old]".
func split(path string) (base, glob string) {
	base = filepath.Clean(path)
	for base != filepath.Dir(base) {
		if _, err := os.Lstat(base); err == nil {
			break
		}
		glob = filepath.Join(filepath.Base(base), glob)
		base = filepath.Dir(base)
	}
	return base, filepath.ToSlash(glob)
}
