// Package codecache turns a module into guarded machine code, and keeps the
// result on disk so that the next start need not.
//
// An entry is a directory, named by a hash of all that the code depends on:
//
//	guarded.wasm  the module after validation and rewriting
//	wazero-*/     wazero's own cache for it
//	checksum      of every other file, written last
package codecache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/zeebo/xxh3"
	"golang.org/x/sys/cpu"

	"github.com/sluice-stream/sluice/runtime/internal/guard"
)

const (
	version      = 1
	moduleFile   = "guarded.wasm"
	checksumFile = "checksum"
	maxEntries   = 64
)

// Code is a compiled module in a runtime of its own. The collector frees both.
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
			prune(dir)
			return code, nil
		}
		log.Warn("cannot cache the compiled module, so the next start will be slow too", "error", err)
	}
	return compile(ctx, guarded, wazero.NewRuntimeConfig())
}

func compile(ctx context.Context, guarded []byte, config wazero.RuntimeConfig) (Code, error) {
	r := wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(guard.Features).WithDebugInfoEnabled(false))
	module, err := r.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), guarded)
	return Code{r, module}, err
}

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

// An entry is the path of one module's directory.
type entry string

func (e entry) path(name string) string { return filepath.Join(string(e), name) }

func (e entry) load(ctx context.Context) (Code, error) {
	want, err := os.ReadFile(e.path(checksumFile))
	if err != nil {
		return Code{}, err
	}
	if got, err := e.checksum(); err != nil || got != string(want) {
		return Code{}, errors.New("damaged entry")
	}
	guarded, err := os.ReadFile(e.path(moduleFile))
	if err != nil {
		return Code{}, err
	}
	_ = os.Chtimes(string(e), time.Time{}, time.Now()) // at worst it is pruned early
	return e.compile(ctx, guarded)
}

func (e entry) store(ctx context.Context, guarded []byte) (Code, error) {
	if err := os.RemoveAll(string(e)); err != nil {
		return Code{}, err
	}
	code, err := e.compile(ctx, guarded)
	if err != nil {
		return Code{}, err
	}
	if err := os.WriteFile(e.path(moduleFile), guarded, 0o600); err != nil {
		return Code{}, err
	}
	sum, err := e.checksum()
	if err != nil {
		return Code{}, err
	}
	return code, os.WriteFile(e.path(checksumFile), []byte(sum), 0o600)
}

func (e entry) compile(ctx context.Context, guarded []byte) (Code, error) {
	cache, err := wazero.NewCompilationCacheWithDir(string(e))
	if err != nil {
		return Code{}, err
	}
	return compile(ctx, guarded, wazero.NewRuntimeConfig().WithCompilationCache(cache))
}

// checksum covers wazero's files too, since it checks their code but not the offsets into it.
func (e entry) checksum() (string, error) {
	sum := xxh3.New()
	err := filepath.WalkDir(string(e), func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || d.Name() == checksumFile {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Sprintf("%016x\n", sum.Sum64()), err
}

// prune removes the entries that were used longest ago. What it cannot remove waits for the next time.
func prune(dir string) {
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
