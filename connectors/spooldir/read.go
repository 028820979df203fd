package spooldir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
	"github.com/sluice-stream/sluice/pipeline"
)

const blockSize = 256 << 10

var (
	errChanged  = errors.New("it was rewritten after reading began; write files elsewhere, then rename them into the directory")
	errRepeated = errors.New("the same file was completed before; to have it read again, give it a new name")
)

// open does not block if a named pipe has just taken the file's name.
func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// read sends the file at path and queues it to be marked, or returns why it must wait. If the file itself is bad, that
// is recorded in it and not returned.
func (s *spooler) read(ctx context.Context, path string) error {
	handle, err := open(path)
	var info fs.FileInfo
	switch {
	case err == nil:
		defer handle.Close()
		info, err = handle.Stat()
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOMEM):
		return err
	case absent(path):
		return nil
	}
	if err == nil {
		if err := s.checkReady(ctx, handle, info); err != nil {
			return err
		}
	}
	f := s.resumeOrStart(path)
	f.info = info
	if err == nil {
		err = s.identify(f, handle)
	}
	if err == nil && f.origin.Next() != f.End {
		s.takeOver(f, handle)
		err = s.send(ctx, f, handle)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		s.requeue(f)
		return ctx.Err()
	case errors.Is(err, errModified):
		s.requeue(f)
		return err
	}
	f.fault = err
	s.unmarked = append(s.unmarked, f)
	return nil
}

// send sends the events of f from its position on.
func (s *spooler) send(ctx context.Context, f *file, handle *os.File) error {
	content, err := contentFrom(ctx, f, handle)
	if err != nil {
		return err
	}
	splitter := s.Resume(f.origin.Next(), f.origin.Cursor(), f.Text)
	splitter.Warn = func(message string, args ...any) { s.env.Log.Warn(message, append(args, "path", handle.Name())...) }
	if err := splitter.ReadLayout(func() io.Reader { return wholeContent(ctx, f, handle) }); err != nil {
		return err
	}
	base := f.origin.ID()
	splitter.Added = func(e pipeline.Event, offset int64) { e.SetID(base.At(offset)) }
	size := s.in.BatchSize()
	b := s.newBatch(f)
	defer func() { b.Release() }()
	flush := func() error {
		if state := splitter.State(); state != f.Text {
			f.Text = state
			f.save()
		}
		full := b
		b = s.newBatch(f)
		return f.origin.SendWithCursor(ctx, full, splitter.Offset(), splitter.Cursor())
	}
	for ctx.Err() == nil {
		n, readErr := content.Read(s.buffer)
		// Checking after the read makes sure that no changed byte is sent.
		if info, err := handle.Stat(); err != nil {
			return err
		} else if !f.unchanged(info) {
			return errModified
		}
		for block := s.buffer[:n]; len(block) > 0; {
			block = splitter.Split(b, block, size)
			if b.Full(size) {
				if err := flush(); err != nil {
					return err
				}
				s.markSafe(ctx)
			}
		}
		if errors.Is(readErr, io.EOF) {
			splitter.Finish(b)
			f.End = splitter.Offset()
			f.save()
			return flush()
		} else if readErr != nil {
			return readErr
		}
	}
	return ctx.Err()
}

func (s *spooler) newBatch(f *file) *pipeline.Batch {
	b := pipeline.NewBatch()
	s.shareFile(b, f.path())
	return b
}

// wholeContent returns a file's content, decompressed.
func wholeContent(ctx context.Context, f *file, handle *os.File) io.Reader {
	if inputfile.IsCompressed(f.path(), handle) {
		return inputfile.Decompress(ctx, f.path(), handle, f.Size)
	}
	return io.NewSectionReader(handle, 0, f.Size)
}

// contentFrom returns a file's content, decompressed, from its position on.
func contentFrom(ctx context.Context, f *file, handle *os.File) (io.Reader, error) {
	position := f.origin.Next()
	if !inputfile.IsCompressed(f.path(), handle) {
		return io.NewSectionReader(handle, position, f.Size-position), nil
	}
	if _, err := io.Copy(io.Discard, inputfile.Decompress(ctx, f.path(), handle, f.Size)); err != nil {
		return nil, err
	}
	content := inputfile.Decompress(ctx, f.path(), handle, f.Size)
	_, err := io.CopyN(io.Discard, content, position)
	return content, err
}
