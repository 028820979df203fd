package lines

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	blockSize = 256 << 10
	// lastRead is how long a read under way may take once ctx has ended. One that has data is much quicker.
	lastRead = 100 * time.Millisecond
)

// Stream sends the events of a stream that cannot be read again, as they come, until it or ctx ends. It does not
// read while the pipeline is full. However it ends, what is unfinished goes out too. Only a failed read is an error.
func (t Text) Stream(ctx context.Context, r io.Reader, in pipeline.Intake) error {
	s := stream{in: in, splitter: t.NewSplitter(0)}
	size, buffer := in.BatchSize(), make([]byte, blockSize)
	var err error
	for err == nil && ctx.Err() == nil {
		var block []byte
		block, err = s.read(ctx, r, buffer)
		for len(block) > 0 {
			s.send(func(b *pipeline.Batch) { block = s.splitter.Split(b, block, size) })
		}
	}
	s.send(s.splitter.Finish)
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

type stream struct {
	in       pipeline.Intake
	splitter *Splitter
}

// read reads once into buffer, and flushes if that takes long. Nothing can interrupt a read of standard input, so
// one that is still blocked after ctx has ended is left behind, and keeps the buffer.
func (s stream) read(ctx context.Context, r io.Reader, buffer []byte) ([]byte, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.Read(buffer)
		done <- err
	}()
	var quiet, giveUp <-chan time.Time
	if s.splitter.Joining() {
		quiet = time.After(s.splitter.trace.rule.Timeout)
	}
	for stop := ctx.Done(); ; {
		select {
		case err := <-done:
			return buffer[:n], err
		case <-quiet:
			s.send(s.splitter.Flush)
		case <-stop:
			stop, quiet, giveUp = nil, nil, time.After(lastRead)
		case <-giveUp:
			return nil, ctx.Err()
		}
	}
}

func (s stream) send(fill func(*pipeline.Batch)) {
	b := pipeline.NewBatch()
	if fill(b); b.Len() == 0 {
		b.Release()
		return
	}
	// Send fails only at the shutdown deadline. Going on lets it count the rest as lost too.
	_ = s.in.Send(b)
}
