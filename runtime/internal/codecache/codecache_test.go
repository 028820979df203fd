package codecache

import (
	"bytes"
	"crypto/sha256"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	w "github.com/sluice-stream/sluice/runtime/internal/wasmtest"
)

var (
	wasm = w.Module{Funcs: []w.Func{{Name: "answer", Results: 1, Code: w.Const(40) + w.Const(2) + w.Add}}}.Bytes()
	hash = sha256.Sum256(wasm)
)

// run compiles source as if it were wasm, checks that the code is wasm's, and returns the log.
// With no source, only the cache can supply it.
func run(t *testing.T, source []byte, dir string) string {
	t.Helper()
	var logged bytes.Buffer
	code, err := Compile(t.Context(), source, hash, dir, slog.New(slog.NewTextHandler(&logged, nil)))
	if err != nil {
		t.Fatal(err)
	}
	instance, err := code.Runtime.InstantiateModule(t.Context(), code.Module, wazero.NewModuleConfig())
	if err != nil {
		t.Fatal(err)
	}
	if got, err := instance.ExportedFunction("answer").Call(t.Context()); err != nil || uint32(got[0]) != 42 {
		t.Fatalf("got %v, %v", got, err)
	}
	return logged.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamagedEntryIsRebuilt(t *testing.T) {
	flip := func(path string) error {
		data, _ := os.ReadFile(path)
		data[len(data)/2] ^= 1
		return os.WriteFile(path, data, 0o600)
	}
	empty := func(path string) error { return os.Truncate(path, 0) }
	misfile := func(path string) error { return os.Rename(path, path+"0") }

	dir := filepath.Join(t.TempDir(), "odd [name]")
	e := entry(filepath.Join(dir, key(hash)))
	run(t, wasm, dir)
	for _, path := range []string{e.path(moduleFile), e.path(checksumFile), e.machineCode()[0].path} {
		for _, damage := range []func(string) error{flip, empty, misfile, os.Remove} {
			must(t, damage(path))
			if logged := run(t, wasm, dir); logged != "" {
				t.Error(logged)
			}
			run(t, nil, dir)
		}
	}
}

func TestUnusableCacheCostsOnlyAWarning(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if logged := run(t, wasm, file); !strings.Contains(logged, "cannot cache") {
		t.Errorf("logged %q", logged)
	}
}

func TestNoDirectoryMeansNoFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, wasm, "")
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}
}

func TestOldEntriesArePruned(t *testing.T) {
	dir := t.TempDir()
	for i := range maxEntries {
		old := filepath.Join(dir, strings.Repeat("x", i+1))
		must(t, os.Mkdir(old, 0o700))
		must(t, os.Chtimes(old, time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	run(t, wasm, dir)
	run(t, nil, dir)
	left, _ := os.ReadDir(dir)
	if _, err := os.Stat(filepath.Join(dir, "x")); err == nil || len(left) != maxEntries {
		t.Errorf("%d entries are left, and looking for the oldest gave %v", len(left), err)
	}
}
