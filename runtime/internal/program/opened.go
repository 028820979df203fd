package program

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// maxRemembered bounds the files that are remembered, since a program may take their names from its events.
const maxRemembered = 10_000

// OpenedFiles remembers which files of its mounts a program has opened, so that a reload can tell when one has changed.
// A whole mount would not do: it may hold the agent's own output. It is safe for concurrent use.
type OpenedFiles struct {
	mu    sync.Mutex
	first map[string]fs.FileInfo // by path on the host: what each file was like when it was first opened
}

func (o *OpenedFiles) add(path string, info fs.FileInfo) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.first == nil {
		o.first = map[string]fs.FileInfo{}
	}
	if o.first[path] == nil && len(o.first) < maxRemembered {
		o.first[path] = info
	}
}

// Paths returns the files' paths on the host.
func (o *OpenedFiles) Paths() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.first))
}

// Changed reports whether any file, apart from those ignored, has been written, replaced or removed since it was opened.
func (o *OpenedFiles) Changed(ignored []string) bool {
	o.mu.Lock()
	files := maps.Clone(o.first)
	o.mu.Unlock()
	for _, path := range ignored {
		delete(files, path)
	}
	for path, was := range files {
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(was, now) || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
			return true
		}
	}
	return false
}
