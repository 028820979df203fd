package project

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/filters"
)

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestANewProjectIsRecognised(t *testing.T) {
	for _, lang := range Languages {
		for _, name := range append([]string{lang.Name}, lang.aliases...) {
			if got, err := Named(strings.ToUpper(name)); err != nil || got.Name != lang.Name {
				t.Errorf("%s names %q, %v", name, got.Name, err)
			}
		}
		dir := filepath.Join(t.TempDir(), "a [new]", "folder")
		if err := New(lang, dir); err != nil {
			t.Fatal(err)
		}
		if got, err := Of(dir); err != nil || got.Name != lang.Name {
			t.Errorf("a project in %s is taken for %q, %v", lang.Name, got.Name, err)
		}
		for _, name := range []string{"README.md", "cases.toml", "agent.toml", ".gitignore"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
				t.Errorf("%s: %v", lang.Name, err)
			}
		}
	}
}

func TestNothingBuiltIsEmbedded(t *testing.T) {
	err := fs.WalkDir(filters.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if base := entry.Name(); base == "target" || base == "node_modules" || filepath.Ext(base) == ".wasm" {
			t.Errorf("%s is embedded", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNewOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "main.go"), "mine")
	if err := New(golang, dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	text, _ := os.ReadFile(filepath.Join(dir, "main.go"))
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || string(text) != "mine" {
		t.Errorf("the folder holds %v, and main.go %q", entries, text)
	}
}

func TestAFailedBuildKeepsTheLastModule(t *testing.T) {
	defer func(all []Language) { Languages = all }(Languages)
	broken := errors.New("broken")
	Languages = []Language{{markers: []string{Module}, build: func(_ context.Context, b builder) error {
		write(t, b.module, "half")
		return broken
	}}}
	dir := t.TempDir()
	write(t, filepath.Join(dir, Module), "last")
	if err := Build(t.Context(), dir, io.Discard); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	text, _ := os.ReadFile(filepath.Join(dir, Module))
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || string(text) != "last" {
		t.Errorf("the folder holds %v, and the module %q", entries, text)
	}
}

func TestStale(t *testing.T) {
	if !Stale(t.TempDir()) {
		t.Error("a project with no module is not stale")
	}
	for name, want := range map[string]bool{
		"src/lib.rs": true, ".cargo/config.toml": true, "src/target/x.rs": true,
		"target/x": false, "node_modules/x": false, "cases.toml": false, "cases/a.toml": false,
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, name), "")
		write(t, filepath.Join(dir, Module), "")
		for built, want := range map[time.Duration]bool{-time.Hour: want, time.Hour: false} {
			if err := os.Chtimes(filepath.Join(dir, Module), time.Time{}, time.Now().Add(built)); err != nil {
				t.Fatal(err)
			}
			if got := Stale(dir, "cases.toml", "cases"); got != want {
				t.Errorf("with a module built %v after %s, stale is %v", built, name, got)
			}
		}
	}
}
