package stdin

import (
	"context"
	"io"
	"time"
)

// lastRead is how long a read under way may take once the source is told to stop. One that has data is much quicker.
const lastRead = 100 * time.Millisecond

// read reads once into buffer. Nothing can interrupt a read of standard input, so one that is still blocked after
// ctx has ended is left behind, and keeps the buffer.
func read(ctx context.Context, r io.Reader, buffer []byte) ([]byte, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return buffer[:n], err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return buffer[:n], err
	case <-time.After(lastRead):
		return nil, ctx.Err()
	}
}
