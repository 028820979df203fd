package faultfs

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"syscall"
)

// sector is small, so that even short records are torn.
const sector = 64

type inode struct {
	cached, durable []byte
	unsynced        []write
}

type write struct {
	offset int
	data   []byte
}

func (w write) apply(content []byte) []byte {
	if grow := w.offset + len(w.data) - len(content); grow > 0 {
		content = append(content, make([]byte, grow)...)
	}
	copy(content[w.offset:], w.data)
	return content
}

func (n *inode) afterPowerCut(random *rand.Rand) *inode {
	content := slices.Clone(n.durable)
	keep := random.Float64()
	inOrder := random.IntN(2) == 0
	sectors := 0
	for _, w := range n.unsynced {
		sectors += (len(w.data) + sector - 1) / sector
	}
	prefix := int(keep * float64(sectors+1))
	for _, w := range n.unsynced {
		for part := range slices.Chunk(w.data, sector) {
			prefix--
			if inOrder && prefix >= 0 || !inOrder && random.Float64() < keep {
				content = write{w.offset, part}.apply(content)
			}
			w.offset += sector
		}
	}
	return &inode{cached: content, durable: slices.Clone(content)}
}

type file struct {
	fs   *FS
	path string
	*inode
}

func (f file) Close() error { return nil }

func (f file) Size() (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.cached)), nil
}

func (f file) IsAt(path string) (bool, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.fs.names[path] == f.inode, nil
}

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return bytes.NewReader(f.cached).ReadAt(p, offset)
}

func (f file) WriteAt(p []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	err := f.fs.fault("write", f.path)
	if err != nil {
		p = p[:len(p)/2]
	}
	if room := max(f.fs.Space-f.fs.used(), 0) + int64(len(f.cached)) - offset; f.fs.Space > 0 && int64(len(p)) > room {
		p = p[:max(room, 0)]
		err = syscall.ENOSPC
	}
	w := write{int(offset), slices.Clone(p)}
	if len(p) > 0 {
		f.cached = w.apply(f.cached)
		f.unsynced = append(f.unsynced, w)
	}
	return len(p), err
}

func (f file) Sync() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.fs.IgnoreSync {
		return nil
	}
	err := f.fs.fault("sync", f.path)
	if errors.Is(err, ErrKilled) {
		return err
	}
	for _, w := range f.unsynced {
		if err == nil {
			f.durable = w.apply(f.durable)
		}
	}
	f.unsynced = nil
	return err
}
