package rolling

import (
	"context"
	"fmt"
	"slices"
)

// flush writes each file's part of the batch, and closes the sealed ones. It opens no more at once than it may.
func (w *Writer) flush(ctx context.Context, files []*file) error {
	var open, shut []*file
	for _, f := range files {
		if f.handle == nil {
			shut = append(shut, f)
		} else {
			open = append(open, f)
		}
	}
	// Open files go first, so that making room never closes one that still has events to take.
	if err := w.flushGroup(ctx, open); err != nil {
		return err
	}
	for group := range slices.Chunk(shut, w.handleLimit()) {
		stayOpen := 0
		for _, f := range group {
			if f.cause == "" {
				stayOpen++
			}
		}
		if err := w.makeRoom(ctx, stayOpen); err != nil {
			return err
		}
		w.open = append(w.open, group...)
		if err := w.flushGroup(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// flushGroup flushes files that may all be open at once.
func (w *Writer) flushGroup(ctx context.Context, files []*file) error {
	if len(files) == 0 {
		return nil
	}
	defer w.dropClosed()
	blocks, err := w.encode(files)
	if err != nil {
		return err
	}
	if err := w.eachFile(ctx, files, func(i int) error { return w.deliver(ctx, files[i], blocks[i]) }); err != nil {
		return err
	}
	for _, f := range files {
		if f.pending > 0 {
			f.runs = nil
			f.pending = 0
			w.active.noteWrite(f)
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

// deliver opens f if need be, makes its block durable, and closes it if it is sealed. It changes only f.
func (w *Writer) deliver(ctx context.Context, f *file, block []byte) (err error) {
	switch {
	case f.handle != nil:
	case f.mayExist:
		err = w.reopen(ctx, f)
	default:
		err = w.create(ctx, f, w.header)
	}
	if err != nil {
		return err
	}
	if f.pending > 0 {
		if err := w.append(ctx, f, block, f.pending); err != nil {
			return err
		}
		if err := f.handle.Sync(ctx); err != nil {
			return err
		}
	}
	// Writing and syncing succeed even on a file that was removed.
	if err := f.handle.Check(ctx); err != nil {
		return err
	}
	if f.cause != "" {
		return f.close(ctx)
	}
	return nil
}

func (w *Writer) append(ctx context.Context, f *file, data []byte, events int) error {
	if len(data) == 0 {
		return nil
	}
	if err := f.handle.Append(ctx, data); err != nil {
		return err
	}
	f.synced.extend(data, events)
	w.bytesWritten.Add(int64(len(data)))
	return nil
}
