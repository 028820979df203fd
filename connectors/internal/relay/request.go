package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxSkipped bounds a request that is read past in order to answer it. A longer one ends the connection.
	maxSkipped = 1 << 30
	// headBytes of a refused request are kept, to address the answer.
	headBytes = 512
	// pieceBytes are read at a time.
	pieceBytes = 16 << 10
	// A connection keeps a buffer of up to keptBytes between requests. Larger buffers, up to pooledBytes, go to a
	// shared pool.
	keptBytes   = 16 << 10
	pooledBytes = 2 << 20
)

var (
	errStalled = errors.New("the request had stalled")

	largeBuffers sync.Pool // of *[]byte
)

// Request is the bytes of one call.
type Request struct {
	Data []byte
	// Refused, unless it is Stored, says why Data holds only the start.
	Refused Verdict

	server *Server
	held   *listen.Allowance
	size   int64
}

// Reset makes the request empty.
func (r *Request) Reset() {
	r.keepOnly(0)
	r.Refused = Stored
	r.size = 0
}

// keepOnly frees the request's memory, but for its first n bytes.
func (r *Request) keepOnly(n int) {
	r.held.Release()
	buffer := r.Data
	r.Data = buffer[:min(n, len(buffer))]
	if cap(buffer) <= keptBytes {
		return
	}
	r.Data = append([]byte(nil), r.Data...)
	if cap(buffer) <= pooledBytes {
		largeBuffers.Put(new(buffer[:0]))
	}
}

// Fill adds the next n bytes. Memory is taken only as they arrive, and none once the request is refused.
func (r *Request) Fill(from io.Reader, n uint32) error {
	r.size += int64(n)
	if r.size > maxSkipped {
		return fmt.Errorf("a request claims to have %d bytes", r.size)
	}
	if r.size > int64(r.server.MaxRequestSize) {
		r.refuse(TooLarge)
	}
	for left := int(n); left > 0; {
		piece := min(left, pieceBytes)
		if r.Refused == Stored && !r.makeRoom(piece) {
			r.refuse(Failed)
		}
		if r.Refused != Stored {
			piece = min(piece, headBytes-len(r.Data))
		}
		if piece == 0 {
			_, err := io.CopyN(io.Discard, from, int64(left))
			return err
		}
		end := len(r.Data)
		r.Data = slices.Grow(r.Data, piece)[:end+piece]
		if _, err := io.ReadFull(from, r.Data[end:]); err != nil {
			return err
		}
		left -= piece
	}
	return nil
}

func (r *Request) refuse(why Verdict) {
	r.Refused = why
	r.keepOnly(headBytes)
}

// makeRoom reports whether the request may grow by n bytes.
func (r *Request) makeRoom(n int) bool {
	size := len(r.Data) + n
	if size <= max(cap(r.Data), keptBytes) {
		return r.held.GrowTo(int64(max(size, cap(r.Data))), int64(size))
	}
	// Growth is geometric even if the sender announces its request in many small parts.
	capacity := min(2*size, max(int(r.size), size+size/4))
	var larger []byte
	if pooled, ok := largeBuffers.Get().(*[]byte); ok && cap(*pooled) >= size && int64(cap(*pooled)) <= 2*r.size {
		larger = *pooled
		capacity = cap(larger)
	}
	if !r.held.GrowTo(int64(capacity), int64(size)) {
		return false
	}
	if larger == nil {
		larger = make([]byte, 0, capacity)
	}
	r.Data = append(larger, r.Data...)
	return true
}

// Store decodes the request and submits its events. decode adds them to a batch, and must fail if it finds more than
// [MaxEvents]. A request that was read before a stop still gets its answer. After an error no verdict would be true,
// and the connection must be closed.
func (r *Request) Store(ctx context.Context, in pipeline.Intake, decode func(*pipeline.Batch) error) (Verdict, error) {
	if !r.held.Keep() {
		return Failed, errStalled
	}
	err := pipeline.ErrFull
	switch r.Refused {
	case TooLarge:
		err = fmt.Errorf("%w, or raise max_request_size", pipeline.ErrTooLarge)
	case Stored:
		b := pipeline.NewBatch()
		err = decode(b)
		if err == nil {
			err = in.Submit(context.WithoutCancel(ctx), b)
		}
	}
	r.keepOnly(0) // the sender may be slow to take its answer

	verdict := Failed
	switch {
	case err == nil:
		return Stored, nil
	case errors.Is(err, pipeline.ErrTooLarge):
		verdict = TooLarge
	case !errors.Is(err, pipeline.ErrFull):
		return Failed, err
	}
	r.server.env.Metrics.Counter("refused_requests").Add(1)
	r.server.env.Log.Warn("a request was refused", "error", err)
	return verdict, nil
}

// Count notes an answered call, which is named "append" or "appendBatch".
func (r *Request) Count(call string, verdict Verdict) {
	name := "append_batch_calls"
	if call == "append" {
		name = "append_calls"
	}
	r.server.env.Metrics.Counter(name).Add(1)
	if verdict == Stored {
		r.server.env.Metrics.Counter("accepted_" + name).Add(1)
	}
}
