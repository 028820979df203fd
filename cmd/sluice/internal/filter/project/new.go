package project

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/sluice-stream/sluice/filters"
)

// New writes a project that holds its SDK into dir, which may exist. If one of its files is there already, New
// writes nothing.
func New(lang Language, dir string) error {
	files := fstest.MapFS{}
	if err := collect(files, filters.Files, "templates/common", "."); err != nil {
		return err
	}
	for _, from := range slices.Sorted(maps.Keys(lang.files)) {
		if err := collect(files, filters.Files, from, lang.files[from]); err != nil {
			return err
		}
	}
	for place, folder := range lang.builtInSDK {
		if err := collect(files, folder, ".", place); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); err == nil {
			return fmt.Errorf("%s: %w, so nothing was written; name a new folder", file, fs.ErrExist)
		}
	}
	return os.CopyFS(dir, files)
}

// collect adds an embedded file or folder to files. An SDK's Go tests stay behind, since they may need this repository.
func collect(files fstest.MapFS, source fs.FS, from, to string) error {
	return fs.WalkDir(source, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, "sdk/") && strings.HasSuffix(name, "_test.go") {
			return err
		}
		data, err := fs.ReadFile(source, name)
		place := path.Join(to, strings.TrimPrefix(name, from))
		files[strings.TrimSuffix(place, ".tmpl")] = &fstest.MapFile{Data: data}
		return err
	})
}
