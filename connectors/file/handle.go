package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
)

// handle is an open file on the disk.
type handle struct {
	file *os.File
	size int64 // unless another program has changed it
}

// openFile opens for reading too, so that the file can be rescued. O_APPEND keeps a truncation visible: a write at
// the old offset would restore the size, with zeros in place of the events.
func openFile(name string, flags int, size int64) (rolling.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &handle{file: file, size: size}, nil
}

// Append leaves a disturbed file alone. It writes in pieces, so that the disk works on one while the next is copied.
func (h *handle) Append(ctx context.Context, data []byte) error {
	if err := h.Check(ctx); err != nil {
		return err
	}
	for piece := range slices.Chunk(data, 512<<10) {
		n, err := h.file.Write(piece)
		h.size += int64(n)
		if err != nil {
			return err
		}
		startWriteback(h.file)
	}
	return nil
}

func (h *handle) Check(context.Context) error {
	opened, err := h.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(h.file.Name())
	// The name may lead into a new directory that cannot be searched, so the links are counted too.
	unlinked := opened.Sys().(*syscall.Stat_t).Nlink == 0
	switch {
	case err == nil && os.SameFile(named, opened) && opened.Size() == h.size:
		return nil
	case err == nil, unlinked, errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return rolling.ErrChangedOutside
	}
	return err
}

func (h *handle) ReadAt(_ context.Context, data []byte, offset int64) error {
	_, err := h.file.ReadAt(data, offset)
	return err
}

func (h *handle) Sync(context.Context) error  { return h.file.Sync() }
func (h *handle) Close(context.Context) error { return h.file.Close() }
