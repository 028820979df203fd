// Package sandbox runs a WebAssembly module within limits of time, memory and
// logging. It supplies the imports, WASI's and Sluice's, and knows nothing of
// events or of what a module exports.
package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"strings"
	"sync"
	"weak"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/sluice-stream/sluice/runtime/internal/codecache"
	"github.com/sluice-stream/sluice/runtime/internal/guard"
)

const maxModuleBytes = 256 << 20

// A Module is compiled code, shared by all who load the same bytes. It needs no closing.
type Module struct {
	code      codecache.Code
	hash      [sha256.Size]byte
	constants guard.Constants
}

// A moduleKey identifies a loaded module, and is much quicker to compute than a SHA-256. Its seed is random, so nobody
// can craft a collision.
type moduleKey struct {
	hash     uint64
	cacheDir string
}

var keySeed = maphash.MakeSeed()

var loaded = struct {
	sync.Mutex
	modules map[moduleKey]weak.Pointer[Module]
}{modules: map[moduleKey]weak.Pointer[Module]{}}

// Load compiles the module in a file, and checks that it needs nothing that the sandbox lacks.
// It keeps compiled code in cacheDir, unless that is empty. Every load of one module must name the same extra imports.
func Load(ctx context.Context, path, cacheDir string, log *slog.Logger, extra ...Import) (*Module, error) {
	wasm, err := ReadModule(path)
	if err != nil {
		return nil, err
	}
	m, err := Compile(ctx, wasm, cacheDir, log, extra...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Compile is like [Load], for a module's bytes.
func Compile(ctx context.Context, wasm []byte, cacheDir string, log *slog.Logger, extra ...Import) (_ *Module, err error) {
	key := moduleKey{maphash.Bytes(keySeed, wasm), cacheDir}

	loaded.Lock()
	defer loaded.Unlock()
	maps.DeleteFunc(loaded.modules, func(_ moduleKey, m weak.Pointer[Module]) bool { return m.Value() == nil })
	if m := loaded.modules[key].Value(); m != nil {
		return m, nil
	}
	m := &Module{hash: sha256.Sum256(wasm), constants: guard.ConstantsOf(wasm)}
	if m.code, err = codecache.Compile(ctx, wasm, m.hash, cacheDir, log); err == nil {
		err = m.link(ctx, extra)
	}
	if err != nil {
		return nil, err
	}
	loaded.modules[key] = weak.Make(m)
	return m, nil
}

// ReadModule returns the bytes of a module's file.
func ReadModule(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf(`%s does not exist; correct the path, or make the module with "sluice filter build"`, path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf(`%s is not a file; name the .wasm file that "sluice filter build" writes`, path)
	case info.Size() > maxModuleBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a module", path, maxModuleBytes>>20)
	}
	return os.ReadFile(path)
}

// link supplies the imports, and checks them against those that the module wants.
func (m *Module) link(ctx context.Context, extra []Import) error {
	r := m.code.Runtime
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, r); err != nil {
		return err
	}
	if err := instantiateImports(ctx, r, extra); err != nil {
		return err
	}
	for _, wanted := range m.code.Module.ImportedFunctions() {
		from, name, _ := wanted.Import()
		var offered api.FunctionDefinition
		if host := r.Module(from); host != nil {
			offered = host.ExportedFunctionDefinitions()[name]
		}
		if offered == nil {
			return fmt.Errorf("the module imports %.100q, which Sluice does not provide; "+
				"link that function in, since a filter may import only from %s and %s",
				from+"."+name, importModule, wasi_snapshot_preview1.ModuleName)
		}
		got := signature(wanted)
		want := signature(offered)
		if got != want {
			return fmt.Errorf("the module imports %s.%s as %s; declare it as %s", from, name, got, want)
		}
	}
	if m.code.Module.ExportedMemories()["memory"] == nil || len(m.code.Module.ImportedMemories()) > 0 {
		return errors.New(`the module must have a memory of its own and export it as "memory"; check its linker flags`)
	}
	return nil
}

// String identifies the module by the start of its file's SHA-256.
func (m *Module) String() string { return fmt.Sprintf("sha256:%x", m.hash[:8]) }

// HasConstant reports whether text appears literally in the module.
func (m *Module) HasConstant(text string) bool { return m.constants.Has(text) }

// Exports returns the signature of each exported function, such as "(i32, i32) -> (i64)".
func (m *Module) Exports() map[string]string {
	exports := map[string]string{}
	for name, f := range m.code.Module.ExportedFunctions() {
		exports[name] = signature(f)
	}
	return exports
}

func signature(f api.FunctionDefinition) string {
	list := func(types []api.ValueType) string {
		var names []string
		for _, t := range types {
			names = append(names, api.ValueTypeName(t))
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(f.ParamTypes()) + " -> " + list(f.ResultTypes())
}
