package python

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"weak"

	"github.com/sluice-stream/sluice/runtime/internal/codecache"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

// cpython is the interpreter, which all programs share.
type cpython struct {
	module  *sandbox.Module
	library *folder
	// dir and cacheDir are where it came from, and where its machine code was to be kept.
	dir, cacheDir string
}

// latest saves reading and checking 12 MB for each script, and again at each reload.
var latest struct {
	sync.Mutex
	cpython weak.Pointer[cpython]
}

func loadCPython(ctx context.Context, env script.Env) (*cpython, error) {
	dir, err := interpreter.Python.Find()
	if err != nil {
		return nil, err
	}
	latest.Lock()
	defer latest.Unlock()
	if c := latest.cpython.Value(); c != nil && c.dir == dir && c.cacheDir == env.CacheDir {
		return c, nil
	}
	wasm, _, err := interpreter.Python.Module()
	if err != nil {
		return nil, err
	}
	library, err := openZip(filepath.Join(dir, interpreter.PythonLibrary))
	if err != nil {
		return nil, fmt.Errorf(`%w; delete %s, and run "sluice filter fetch python"`, err, dir)
	}
	module, err := sandbox.Compile(ctx, wasm, codecache.ForInterpreter(env.CacheDir, interpreter.Python.Checksum()), env.Log)
	if err != nil {
		return nil, err
	}
	c := &cpython{module: module, library: newFolder(libraryAt, library), dir: dir, cacheDir: env.CacheDir}
	latest.cpython = weak.Make(c)
	return c, nil
}

// openZip reads the whole archive, which is small, so that there is no file to close.
func openZip(path string) (fs.FS, error) {
	archive, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	library, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return library, nil
}
