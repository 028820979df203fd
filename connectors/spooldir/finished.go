package spooldir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/inputfile"
)

// These errors postpone reading or marking a file. They are not reported as faults.
var (
	errBeingWritten = errors.New("a program has it open for writing")
	errTooYoung     = errors.New("it may still be being written")
	errModified     = errors.New("it was modified after it was opened")
)

// age returns the time since a file was modified. The file's time may come from a clock that is ahead.
func age(info fs.FileInfo) time.Duration { return time.Since(info.ModTime()).Abs() }

// quietNeeded returns how long a file must be unmodified to count as finished, given whether it ends abruptly.
func (s *source) quietNeeded(writer inputfile.Writer, abrupt bool) time.Duration {
	switch {
	case writer == inputfile.WriterUnknown:
		return s.WriterWait
	case abrupt:
		return s.LastLineWait
	}
	return 0
}

// checkReady returns an error if an open file may not be read yet. A file that ends with a whole line may be read
// before it is known to be finished, because reading can continue from there.
func (s *spooler) checkReady(ctx context.Context, handle *os.File, info fs.FileInfo) error {
	writer := inputfile.WriterOf(handle)
	if writer == inputfile.WriterOpen {
		return errBeingWritten
	}
	if !s.endsInLine(handle, info.Size()) {
		return nil
	}
	return s.awaitQuiet(ctx, info, s.quietNeeded(writer, true))
}

// checkFinished returns an error if a file that has been read may not be marked yet.
func (s *spooler) checkFinished(ctx context.Context, f *file, info fs.FileInfo) error {
	writer := inputfile.WriterUnknown
	if handle, err := open(f.path()); err == nil {
		writer = inputfile.WriterOf(handle)
		_ = handle.Close() // nothing was written
	}
	if writer == inputfile.WriterOpen {
		return errBeingWritten
	}
	return s.awaitQuiet(ctx, info, s.quietNeeded(writer, errors.Is(f.fault, io.ErrUnexpectedEOF)))
}

// awaitQuiet fails unless a file has been unmodified for the time needed. A drain has no next poll, so it waits here if
// the wait is short. The caller then checks whether the file has changed.
func (s *spooler) awaitQuiet(ctx context.Context, info fs.FileInfo, needed time.Duration) error {
	wait := needed - age(info)
	if wait <= 0 {
		return nil
	}
	if !s.env.Drain || wait > s.LastLineWait {
		return errTooYoung
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return errTooYoung
	}
}

// endsInLine reports whether the last line of a plain file has no end.
func (s *source) endsInLine(handle *os.File, size int64) bool {
	if size == 0 || inputfile.IsCompressed(handle.Name(), handle) {
		return false
	}
	last := make([]byte, size-s.Encoding.Align(size-1))
	_, err := handle.ReadAt(last, size-int64(len(last)))
	return err == nil && !s.Encoding.MayEndLine(last)
}

// warnPostponed warns that a drain leaves a file for the next run.
func (s *spooler) warnPostponed(path string, why error) {
	if s.env.Drain {
		s.env.Log.Warn("a file waits for the next run", "path", path, "why", why)
	}
}
