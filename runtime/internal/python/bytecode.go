package python

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/runtime/internal/codecache"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

const (
	// bytecodeFolder ends in the format's version. It is pruned by itself, so that many scripts do not evict a module.
	bytecodeFolder = "python-bytecode-1"
	// maxBytecodeBytes bounds a script's bytecode. More is compiled at each start.
	maxBytecodeBytes = 64 << 20
)

// A bytecodeCache keeps what the interpreter has compiled, since compiling would be most of a start. The bytecode is a
// guest's word, so each script has a cache of its own. docs/formats.md describes the file.
type bytecodeCache struct {
	path   string // empty if nothing may be written
	log    *slog.Logger
	stored fs.FS // nil if there is no file yet

	mu      sync.Mutex
	used    map[string][]byte
	bytes   int
	changed bool
}

func openBytecodeCache(env script.Env, source script.Source) *bytecodeCache {
	c := &bytecodeCache{log: env.Log, used: map[string][]byte{}}
	if env.CacheDir == "" {
		return c
	}
	identity := source.Path
	if identity == "" {
		identity = source.Text
	}
	key := bytecodeKey([]byte(interpreter.Python.Folder()), []byte(identity))
	c.path = filepath.Join(env.CacheDir, bytecodeFolder, key+".zip")
	c.stored, _ = openZip(c.path)                   // a cache that cannot be read is made again
	_ = os.Chtimes(c.path, time.Time{}, time.Now()) // at worst it is pruned early
	return c
}

// bytecodeKey includes a module's path, since its bytecode does.
func bytecodeKey(path, source []byte) string {
	sum := sha256.Sum256(slices.Concat(path, []byte{0}, source))
	return fmt.Sprintf("%x", sum[:16])
}

// get returns nil if the module has not been compiled.
func (c *bytecodeCache) get(path, source []byte) []byte {
	key := bytecodeKey(path, source)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used[key] == nil && c.stored != nil {
		if bytecode, err := fs.ReadFile(c.stored, key); err == nil { // it checks the CRC
			c.used[key] = bytecode
			c.bytes += len(bytecode)
		}
	}
	return c.used[key]
}

func (c *bytecodeCache) put(path, source, bytecode []byte) {
	key := bytecodeKey(path, source)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used[key] == nil && c.bytes+len(bytecode) <= maxBytecodeBytes {
		c.used[key] = bytes.Clone(bytecode)
		c.bytes += len(bytecode)
		c.changed = true
	}
}

// save replaces the file with the bytecode that has been used, if any of that is new.
func (c *bytecodeCache) save() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.changed || c.path == "" {
		return
	}
	if err := c.write(); err != nil {
		c.log.Warn("cannot cache the script's bytecode, so the next start will be slow too", "error", err)
	}
	codecache.Prune(filepath.Dir(c.path))
}

func (c *bytecodeCache) write() error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(c.path), "*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(c.writeEntries(zip.NewWriter(file)), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path)
}

func (c *bytecodeCache) writeEntries(archive *zip.Writer) error {
	for _, key := range slices.Sorted(maps.Keys(c.used)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: key, Method: zip.Store})
		if err != nil {
			return err
		}
		if _, err := entry.Write(c.used[key]); err != nil {
			return err
		}
	}
	return archive.Close()
}
