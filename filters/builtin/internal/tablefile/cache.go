// Package tablefile loads the files that interceptors look values up in, and keeps one copy of each in memory.
package tablefile

import (
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"os"
	"sync"
	"weak"

	"github.com/sluice-stream/sluice/pipeline"
)

// A Cache holds what was loaded from files, for as long as some interceptor uses it. Every source has an interceptor
// of its own, and a reload makes more, so this is what keeps one copy of a table in memory.
type Cache[T any] struct {
	mu     sync.Mutex
	loaded map[cacheKey]weak.Pointer[T]
}

type cacheKey struct {
	content  uint64 // its hash
	settings string
}

var contentSeed = maphash.MakeSeed()

// Get returns what load makes of a file of at most limit bytes. settings must spell out all else that this depends on.
// The result is in memory, so replacing the file cannot harm a running agent. An error is about the key "file".
func (c *Cache[T]) Get(path pipeline.Path, limit int64, settings string, load func(*io.SectionReader) (*T, error)) (*T, error) {
	file, size, err := open(string(path))
	if err != nil {
		return nil, pipeline.KeyErrorf("file", "%w; give the path of a readable table, counting from the config file", err)
	}
	defer file.Close()
	if size > limit {
		return nil, pipeline.KeyErrorf("file", "%s is larger than the limit of %d MiB; leave out what is not needed", path, limit>>20)
	}
	value, err := c.find(io.NewSectionReader(file, 0, size), settings, load)
	if err != nil {
		return nil, pipeline.KeyErrorf("file", "%s: %w", path, err)
	}
	return value, nil
}

func (c *Cache[T]) find(content *io.SectionReader, settings string, load func(*io.SectionReader) (*T, error)) (*T, error) {
	hash, err := hashOf(content)
	if err != nil {
		return nil, err
	}
	key := cacheKey{hash, settings}

	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.loaded, func(_ cacheKey, p weak.Pointer[T]) bool { return p.Value() == nil })
	if value := c.loaded[key].Value(); value != nil {
		return value, nil
	}
	value, err := load(content)
	if err != nil {
		return nil, err
	}
	// What was read from a file that changed meanwhile belongs to neither hash.
	if again, err := hashOf(content); err == nil && again == hash {
		if c.loaded == nil {
			c.loaded = map[cacheKey]weak.Pointer[T]{}
		}
		c.loaded[key] = weak.Make(value)
	}
	return value, nil
}

// open refuses a pipe or device, which could block for ever.
func open(path string) (_ *os.File, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	if info, err = file.Stat(); err != nil { // path may have named another file a moment ago
		_ = file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

func hashOf(content *io.SectionReader) (uint64, error) {
	var hash maphash.Hash
	hash.SetSeed(contentSeed)
	_, err := io.Copy(&hash, FromStart(content))
	return hash.Sum64(), err
}

// FromStart returns a new reader of all of content.
func FromStart(content *io.SectionReader) io.Reader {
	return io.NewSectionReader(content, 0, content.Size())
}
