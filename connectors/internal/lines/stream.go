package lines

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	blockSize = 256 << 10
	// lastRead is how long to wait for input once ctx has ended.
	lastRead = 100 * time.Millisecond
)

// Stream sends the events of a stream that cannot be read again, as they come, until it or ctx ends. It does not
// read while the pipeline is full. However it ends, what is unfinished goes out too. Only a failed read is an error.
//
// If r is an [os.File], every byte that is taken from it is sent, and a stop leaves it at the start of a line.
// A read of any other reader that is still blocked after ctx has ended is left behind.
func (t Text) Stream(ctx context.Context, r io.Reader, in pipeline.Intake, log *slog.Logger) error {
	s := &stream{in: in, size: in.BatchSize(), splitter: t.Resume(0, nil, State{}), reader: r}
	s.splitter.Warn = log.Warn
	s.file, _ = r.(*os.File)
	buffer := make([]byte, blockSize)
	var err error
	for err == nil && ctx.Err() == nil {
		var block []byte
		block, err = s.read(ctx, buffer)
		s.split(block)
		s.expire(0)
	}
	if err == nil && s.file != nil {
		s.completeLine(buffer)
	}
	s.send(s.splitter.Finish)
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

type stream struct {
	in       pipeline.Intake
	size     pipeline.Size
	splitter *Splitter
	reader   io.Reader
	file     *os.File // the reader, if it is one
	// clock runs only during reads. While a full pipeline holds the source up, more lines may be there unread.
	clock time.Time
}

// read reads at most once into buffer, and flushes if that takes long.
func (s *stream) read(ctx context.Context, buffer []byte) ([]byte, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		if s.awaitInput(ctx) {
			n, err = s.reader.Read(buffer)
		}
		done <- err
	}()
	began := time.Now()
	quiet := s.timeout(began)
	var giveUp <-chan time.Time
	var stop <-chan struct{}
	if s.file == nil {
		stop = ctx.Done()
	}
	for {
		select {
		case err := <-done:
			s.clock = s.clock.Add(time.Since(began))
			return buffer[:n], err
		case <-quiet:
			s.expire(time.Since(began))
			quiet = s.timeout(began)
		case <-stop:
			stop = nil
			quiet = nil
			giveUp = time.After(lastRead)
		case <-giveUp:
			return nil, ctx.Err()
		}
	}
}

// timeout returns a channel that tells when something is due to expire, if the stream stays quiet. It may be nil.
func (s *stream) timeout(quietSince time.Time) <-chan time.Time {
	timeout := s.splitter.Timeout()
	if timeout == 0 {
		return nil
	}
	return time.After(timeout - time.Since(quietSince))
}

func (s *stream) expire(quiet time.Duration) {
	if s.splitter.Timeout() > 0 {
		s.send(func(b *pipeline.Batch) { s.splitter.Expire(b, s.clock.Add(quiet), quiet) })
	}
}

// awaitInput waits until a read of the file would not block, and reports false if ctx ends first.
// Nothing can interrupt such a read, and what it took after the stop would be lost.
func (s *stream) awaitInput(ctx context.Context) bool {
	for s.file != nil && !s.hasInput() {
		if ctx.Err() != nil {
			return false
		}
	}
	return true
}

// hasInput waits up to lastRead for the file to have input, or to end.
func (s *stream) hasInput() bool {
	fd := int(s.file.Fd())
	if fd < 0 || fd >= unix.FD_SETSIZE {
		return true // it cannot be watched
	}
	var files unix.FdSet
	files.Set(fd)
	timeout := unix.NsecToTimeval(int64(lastRead))
	n, err := unix.Select(fd+1, &files, nil, nil, &timeout) // macOS cannot poll a terminal
	if errors.Is(err, unix.EINTR) {
		return s.hasInput()
	}
	return n > 0 || err != nil
}

// completeLine reads the rest of the line in which the last block ended, if it comes at once, and no byte more.
func (s *stream) completeLine(buffer []byte) {
	b := pipeline.NewBatch()
	for range s.splitter.rawLimit {
		if !s.splitter.InLine() || !s.hasInput() {
			break
		}
		n, err := s.file.Read(buffer[:1])
		if err != nil {
			break
		}
		s.splitter.Split(b, buffer[:n], s.size)
	}
	s.deliver(b)
}

func (s *stream) split(block []byte) {
	for len(block) > 0 {
		s.send(func(b *pipeline.Batch) { block = s.splitter.Split(b, block, s.size) })
	}
}

func (s *stream) send(fill func(*pipeline.Batch)) {
	b := pipeline.NewBatch()
	fill(b)
	s.deliver(b)
}

func (s *stream) deliver(b *pipeline.Batch) {
	if b.Len() == 0 {
		b.Release()
		return
	}
	// Send fails only at the shutdown deadline. Going on lets it count the rest as lost too.
	_ = s.in.Send(b)
}
