package rolling

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

// create makes new files and writes their events, as many at once as the filesystem and max_open_files allow.
func (w *Writer) create(ctx context.Context, files []*file) error {
	if len(files) == 0 {
		return nil
	}
	if err := w.record(entries(files), entry.bookmark); err != nil {
		return err
	}
	for wave := range slices.Chunk(files, min(w.fs.Parallel(), w.config.MaxOpenFiles)) {
		if err := w.makeRoom(ctx, len(wave)); err != nil {
			return err
		}
		w.open = append(w.open, wave...)
		w.openFiles.Add(int64(len(wave)))
		if err := w.flush(ctx, wave); err != nil {
			return err
		}
	}
	return w.syncDirs(ctx, entries(files))
}

// makeRoom closes the files that have been idle longest, until n more may be open.
func (w *Writer) makeRoom(ctx context.Context, n int) error {
	excess := len(w.open) + n - w.config.MaxOpenFiles
	if excess <= 0 {
		return nil
	}
	stalest := slices.SortedStableFunc(slices.Values(w.open), func(x, y *file) int { return x.written.Compare(y.written) })[:excess]
	for _, f := range stalest {
		w.seal(f, "max_open_files")
	}
	return w.close(ctx, stalest)
}

// flush writes each file's part of the batch as one block, and stages its new length.
func (w *Writer) flush(ctx context.Context, files []*file) error {
	defer w.dropClosed()
	blocks, err := w.encode(files)
	if err != nil {
		return err
	}
	if err := each(w.fs.Parallel(), len(files), func(i int) error { return w.deliver(ctx, files[i], blocks[i]) }); err != nil {
		return err
	}
	for _, f := range files {
		if f.pending > 0 {
			w.ledger.Stage(f.bookmark())
			f.runs, f.pending, f.written = nil, 0, time.Now()
		}
	}
	return nil
}

// encode returns the bytes that each file is to gain. They are valid until the next call.
func (w *Writer) encode(files []*file) ([][]byte, error) {
	blocks := make([][]byte, len(files))
	w.blocks = w.blocks[:0]
	for i, f := range files {
		if f.pending == 0 {
			continue
		}
		block, err := w.encoder.Block(w.gather(f.runs), f.pending)
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", f.inUse, err)
		}
		if i < len(files)-1 { // the next one would overwrite it
			w.blocks = append(w.blocks, block...)
			block = w.blocks[len(w.blocks)-len(block):]
		}
		blocks[i] = block
	}
	return blocks, nil
}

func (w *Writer) gather(runs []run) []byte {
	if len(runs) == 1 {
		return w.records[runs[0].start:runs[0].end]
	}
	w.gathered = w.gathered[:0]
	for _, r := range runs {
		w.gathered = append(w.gathered, w.records[r.start:r.end]...)
	}
	return w.gathered
}

// deliver makes f if it is new, makes its block durable, and closes it if it is sealed. It changes only f.
func (w *Writer) deliver(ctx context.Context, f *file, block []byte) error {
	if f.handle == nil {
		handle, err := w.fs.Create(ctx, f.inUse)
		if f.mayExist = !errors.Is(err, fs.ErrExist); err != nil {
			return err
		}
		f.handle, f.created = handle, time.Now()
		w.createdFiles.Add(1)
		if err := w.append(ctx, f, w.header); err != nil {
			return err
		}
	}
	if f.pending > 0 {
		if err := w.append(ctx, f, block); err != nil {
			return err
		}
		if err := f.handle.Sync(ctx); err != nil {
			return err
		}
	}
	if f.cause != "" {
		return f.close(ctx)
	}
	return nil
}

func (w *Writer) append(ctx context.Context, f *file, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if err := f.handle.Append(ctx, data); err != nil {
		return err
	}
	f.length += int64(len(data))
	w.bytesWritten.Add(int64(len(data)))
	return nil
}
