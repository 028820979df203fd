// Package scriptmodule packs a JavaScript or TypeScript script into a module, for a config whose type is "wasm".
//
// The package is exported only for Sluice's own commands, and is outside the compatibility promise.
package scriptmodule

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/runtime/internal/javascript"
	"github.com/sluice-stream/sluice/runtime/internal/script"
)

// SDK returns the source of the JavaScript SDK, which a project needs only for its tests in Node.js.
func SDK() fs.FS { return javascript.SDK }

// Build returns a module that holds the script in a file, its imports and the interpreter, which must be installed.
// It keeps compiled code in cacheDir, unless that is empty.
func Build(ctx context.Context, path, cacheDir string, log *slog.Logger) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source := script.Source{Name: filepath.Base(path), Path: path, Dir: filepath.Dir(path), Text: string(text)}
	return javascript.Build(ctx, source, script.Env{CacheDir: cacheDir, Log: log, Reads: func(string) {}})
}
