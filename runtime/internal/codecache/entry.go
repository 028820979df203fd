package codecache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/runtime/internal/guard"
)

const (
	moduleFile   = "module.wasm"
	checksumFile = "checksum"
)

// An entry is the path of one module's directory:
//
//	module.wasm   the guarded module, or its outline
//	wazero-*/KEY  the machine code, in wazero's own cache, under its key for module.wasm
//	checksum      of the other files, written last
type entry string

var errDamaged = errors.New("damaged cache entry")

func (e entry) path(name string) string { return filepath.Join(string(e), name) }

func (e entry) load(ctx context.Context) (Code, error) {
	want, err := os.ReadFile(e.path(checksumFile))
	if err != nil {
		return Code{}, err
	}
	if got, err := e.checksum(); err != nil || got != string(want) {
		return Code{}, errDamaged
	}
	module, err := os.ReadFile(e.path(moduleFile))
	if err != nil {
		return Code{}, err
	}
	before := e.machineCode()
	code, err := e.compile(ctx, module)
	if err != nil {
		return Code{}, err
	}
	if !slices.Equal(before, e.machineCode()) { // wazero passed over the stored code, and compiled the outline
		return Code{}, errDamaged
	}
	_ = os.Chtimes(string(e), time.Time{}, time.Now()) // at worst it is pruned early
	return code, nil
}

func (e entry) store(ctx context.Context, guarded []byte) (Code, error) {
	if err := os.RemoveAll(string(e)); err != nil {
		return Code{}, err
	}
	code, err := e.compile(ctx, guarded)
	if err != nil {
		return Code{}, err
	}
	module, err := e.outline(ctx, guarded)
	if err != nil {
		return Code{}, err
	}
	if err := os.WriteFile(e.path(moduleFile), module, 0o600); err != nil {
		return Code{}, err
	}
	sum, err := e.checksum()
	if err != nil {
		return Code{}, err
	}
	return code, os.WriteFile(e.path(checksumFile), []byte(sum), 0o600)
}

// outline returns the module's outline, which has a stub for each function's body, and stores the real machine code
// under the outline's cache key. Even when wazero has the code, it hashes and validates every body that it is given and
// then uses none of them. That would be over half of a warm start.
func (e entry) outline(ctx context.Context, guarded []byte) ([]byte, error) {
	whole := e.machineCode()
	if len(whole) != 1 { // on this platform wazero interprets
		return guarded, nil
	}
	outline, err := guard.Outline(guarded)
	if err != nil {
		return nil, err
	}
	if _, err := e.compile(ctx, outline); err != nil {
		return nil, err
	}
	added := slices.DeleteFunc(e.machineCode(), func(file codeFile) bool { return file == whole[0] })
	if len(added) != 1 {
		return nil, errDamaged
	}
	return outline, os.Rename(whole[0].path, added[0].path)
}

func (e entry) compile(ctx context.Context, module []byte) (Code, error) {
	cache, err := wazero.NewCompilationCacheWithDir(string(e))
	if err != nil {
		return Code{}, err
	}
	return compile(ctx, module, wazero.NewRuntimeConfig().WithCompilationCache(cache))
}

type codeFile struct {
	path string
	size int64
}

// machineCode lists wazero's files.
func (e entry) machineCode() (files []codeFile) {
	names, _ := fs.Glob(os.DirFS(string(e)), "wazero-*/*") // fails only for a bad pattern
	for _, name := range names {
		if info, err := os.Stat(e.path(name)); err == nil {
			files = append(files, codeFile{e.path(name), info.Size()})
		}
	}
	return files
}

// checksum covers wazero's files too, since it checks their code but not the offsets into it.
func (e entry) checksum() (string, error) {
	sum := xxh3.New()
	for _, f := range append(e.machineCode(), codeFile{path: e.path(moduleFile)}) {
		file, err := os.Open(f.path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%016x\n", sum.Sum64()), nil
}
