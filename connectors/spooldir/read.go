package spooldir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice-stream/sluice/pipeline"
)

const blockSize = 256 << 10

var (
	errChanged = errors.New("it changed after reading began; write files elsewhere, then rename them into the directory")
	errReused  = errors.New("a file of that name was completed before; give each file a new name")
)

// read sends the file at path and queues it to be marked. A fault of the file is not an error.
func (s *spooler) read(ctx context.Context, path string) error {
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe may just have taken the name
	switch {
	case err == nil:
		defer handle.Close()
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOMEM):
		return err
	case absent(path):
		return nil
	}
	f := s.claim(path)
	if err == nil {
		err = s.identify(f, handle)
	}
	if err == nil && f.origin.Next() != f.End {
		s.takeOver(f)
		if err = s.send(ctx, f, handle); err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	f.fault, s.unmarked = err, append(s.unmarked, f)
	return nil
}

// send sends the events of f from its position on.
func (s *spooler) send(ctx context.Context, f *file, handle *os.File) error {
	content, err := contentFrom(ctx, handle, f.origin.Next())
	if err != nil {
		return err
	}
	splitter, base := s.NewSplitter(f.origin.Next()), f.origin.ID()
	splitter.Added = func(e pipeline.Event, offset int64) { e.SetID(base.At(offset)) }
	size, b := s.in.BatchSize(), s.newBatch(f)
	defer func() { b.Release() }()
	flush := func() error {
		full := b
		b = s.newBatch(f)
		return f.origin.Send(ctx, full, splitter.Offset())
	}
	for ctx.Err() == nil {
		n, readErr := content.Read(s.buffer)
		// Checking after the read makes sure that no changed byte is sent.
		if info, err := handle.Stat(); err != nil {
			return err
		} else if !f.unchanged(info) {
			return errChanged
		}
		for block := s.buffer[:n]; len(block) > 0; {
			if block = splitter.Split(b, block, size); b.Full(size) {
				if err := flush(); err != nil {
					return err
				}
				s.markSafe()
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
	if s.FileHeader != "" {
		b.Share(s.FileHeader, f.Path)
	}
	if s.BasenameHeader != "" {
		b.Share(s.BasenameHeader, []byte(filepath.Base(f.path())))
	}
	return b
}

// contentFrom returns a file's content, decompressed, from a position on.
func contentFrom(ctx context.Context, handle *os.File, position int64) (io.Reader, error) {
	if !gzipped(handle.Name()) {
		_, err := handle.Seek(position, io.SeekStart)
		return handle, err
	}
	if position == 0 { // damage can decompress to wrong lines, and only the checksum at the end tells
		if _, err := gunzip(ctx, handle, untilEnd); !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("it is not a valid gzip file: %w", err)
		}
	}
	return gunzip(ctx, handle, position)
}

func gzipped(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

const untilEnd = 1<<63 - 1

// gunzip decompresses a file from its start, and discards skip bytes. It returns io.EOF if there are fewer.
func gunzip(ctx context.Context, handle *os.File, skip int64) (io.Reader, error) {
	r, err := gzip.NewReader(io.NewSectionReader(handle, 0, untilEnd))
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	for ; err == nil && skip > 0; skip -= blockSize {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(io.Discard, r, min(skip, blockSize))
		}
	}
	return r, err
}
