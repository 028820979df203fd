// Package codecache turns a module into guarded machine code, and keeps the
// result on disk so that the next start need not.
package codecache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/cpu"

	"github.com/sluice-stream/sluice/runtime/internal/guard"
)

const (
	version    = 2 // of an entry's layout
	maxEntries = 64
)

// Code is a compiled module in a runtime of its own. The garbage collector frees both.
type Code struct {
	Runtime wazero.Runtime
	Module  wazero.CompiledModule
}

// Compile guards and compiles wasm, whose hash is given, using the cache in dir unless that is empty.
// A cache that cannot be used costs time and a warning, never an error.
func Compile(ctx context.Context, wasm []byte, hash [sha256.Size]byte, dir string, log *slog.Logger) (Code, error) {
	e := entry(filepath.Join(dir, key(hash)))
	if dir != "" {
		if code, err := e.load(ctx); err == nil {
			return code, nil
		}
	}
	guarded, err := guard.Rewrite(ctx, wasm)
	if err != nil {
		return Code{}, err
	}
	defer debug.FreeOSMemory() // compiling leaves far more garbage than an agent's whole working set
	if dir != "" {
		code, err := e.store(ctx, guarded)
		if err == nil {
			Prune(dir)
			return code, nil
		}
		log.Warn("cannot cache the compiled module, so the next start will be slow too", "error", err)
	}
	return compile(ctx, guarded, wazero.NewRuntimeConfig())
}

// ForInterpreter returns the cache to use for the interpreter with this hash. That is the cache of the "sluice filter"
// commands if they have compiled it, and otherwise own. Compiling takes seconds, which each new data directory, and
// each check without one, would otherwise spend again.
func ForInterpreter(own string, hash [sha256.Size]byte) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return own
	}
	authoring := filepath.Join(cache, "sluice", "wasm")
	if _, err := os.Stat(entry(filepath.Join(authoring, key(hash))).path(checksumFile)); err != nil {
		return own
	}
	return authoring
}

func compile(ctx context.Context, guarded []byte, config wazero.RuntimeConfig) (Code, error) {
	r := wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(guard.Features).WithDebugInfoEnabled(false))
	module, err := r.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), guarded)
	return Code{r, module}, err
}

// key hashes all that a module's machine code depends on.
func key(module [sha256.Size]byte) string {
	var compiler string
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range build.Deps {
			if dep.Path == "github.com/tetratelabs/wazero" {
				compiler = dep.Version
			}
		}
	}
	sum := sha256.Sum256(fmt.Appendln(nil, version, guard.Version, compiler, runtime.GOOS, cpu.X86, cpu.ARM64, module))
	return fmt.Sprintf("%x", sum[:16])
}

// Prune removes the entries that were used longest ago. What it cannot remove waits for the next time.
func Prune(dir string) {
	listed, _ := os.ReadDir(dir)
	var entries []fs.FileInfo
	for _, d := range listed {
		if info, err := d.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range entries[min(len(entries), maxEntries):] {
		_ = os.RemoveAll(filepath.Join(dir, old.Name()))
	}
}
