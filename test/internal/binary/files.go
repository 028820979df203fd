package binary

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// In returns a shell in a new directory that holds these files, by path.
func In(t testing.TB, files map[string]string) Shell {
	t.Helper()
	s := Shell{Dir: t.TempDir()}
	for path, content := range files {
		s.Append(t, path, content)
	}
	return s
}

// Example returns a shell in a copy of a folder of examples, less what running it there may have left.
func Example(t testing.TB, name string) Shell {
	t.Helper()
	s := Shell{Dir: filepath.Join(t.TempDir(), name)}
	err := os.CopyFS(s.Dir, os.DirFS(Checkout("examples/"+name)))
	if err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, "data")), os.RemoveAll(filepath.Join(s.Dir, "out"))); err != nil {
		t.Fatal(err)
	}
	return s
}

// BuildFilters builds projects of examples/filters, and puts their modules where a copied example looks for them.
func (s Shell) BuildFilters(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		project := Checkout("examples/filters/" + name)
		s.Run(t, 0, "filter", "build", project)
		s.Append(t, "../filters/"+name+"/filter.wasm", s.Read(t, filepath.Join(project, "filter.wasm")))
	}
}

// Append adds to a file, and makes it and its directory if need be.
func (s Shell) Append(t testing.TB, path, content string) {
	t.Helper()
	path = filepath.Join(s.Dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, err = f.WriteString(content)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's content; an absolute path is taken as it is.
func (s Shell) Read(t testing.TB, path string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Finished returns the lines of the files under a file sink's directory, in order. It fails the test if one of
// them is still in use.
func (s Shell) Finished(t testing.TB, dir string) (lines []string) {
	t.Helper()
	err := filepath.WalkDir(filepath.Join(s.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".tmp") {
			t.Errorf("%s is not finished", path)
		} else if err == nil && !entry.IsDir() {
			lines = append(lines, Lines(s.Read(t, path))...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

// Write replaces a file in one step, as an editor does.
func (s Shell) Write(t testing.TB, path, content string) {
	t.Helper()
	path = filepath.Join(s.Dir, path)
	if err := os.WriteFile(path+".new", []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
}
