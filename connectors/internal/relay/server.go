// Package relay holds what Flume's two RPC protocols have in common: at the receiving end, bounded requests that are
// stored whole; at the sending end, one connection and the meaning of each answer.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

// Verdict is the answer to a call.
type Verdict int

// Flume knows only the first two, and takes TooLarge for Failed.
const (
	Stored Verdict = iota
	Failed
	TooLarge
)

const (
	// MaxEvents bounds one request.
	MaxEvents = 1 << 17
	// maxSkipped bounds a request that is read past in order to answer it. A longer one ends the connection.
	maxSkipped = 1 << 30
	// headBytes of a refused request are kept, to address the answer.
	headBytes = 512
	// requestsAtOnce is how many requests of the largest size all connections together may hold.
	requestsAtOnce = 8
)

// Server holds a source's keys. Embed it.
type Server struct {
	listen.Config
	MaxRequestSize pipeline.Bytes `toml:"max_request_size" default:"16MiB" min:"1KiB" max:"128MiB"`

	env  pipeline.Env
	held atomic.Int64
}

// Open implements [pipeline.Opener].
func (s *Server) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	return nil
}

// Recovery implements [pipeline.Recoverable].
func (*Server) Recovery() pipeline.Recovery { return pipeline.Resent }

// Accept calls converse for each connection until ctx ends, and logs what it says was wrong with the sender.
func (s *Server) Accept(ctx context.Context, converse func(net.Conn, *Request) error) error {
	if s.env.Drain {
		return nil
	}
	return s.Serve(ctx, s.env, func(conn net.Conn) {
		request := &Request{server: s}
		defer request.Reset()
		if err := converse(conn, request); !errors.Is(err, io.EOF) && ctx.Err() == nil {
			s.env.Metrics.Counter("broken_connections").Add(1)
			s.env.Log.Warn("a connection was closed; if that repeats, check that both ends agree on protocol, compression and TLS",
				"peer", conn.RemoteAddr().String(), "error", err)
		}
	})
}

// Request is the bytes of one call.
type Request struct {
	Data []byte
	// Refused, unless it is Stored, says why Data holds only the start.
	Refused Verdict

	server     *Server
	size, held int64
}

// Reset makes the request empty.
func (r *Request) Reset() {
	r.server.held.Add(-r.held)
	if cap(r.Data) > 2<<20 {
		r.Data = nil
	}
	*r = Request{Data: r.Data[:0], server: r.server}
}

// Fill adds the next n bytes. Memory is taken only as they arrive, and none once the request is refused.
func (r *Request) Fill(from io.Reader, n uint32) error {
	limit := int64(r.server.MaxRequestSize)
	if r.size += int64(n); r.size > maxSkipped {
		return fmt.Errorf("a request claims to have %d bytes", r.size)
	} else if r.size > limit {
		r.Refused = TooLarge
	}
	for left := int(n); left > 0; {
		piece := min(left, 64<<10)
		if r.Refused == Stored {
			if r.held += int64(piece); r.server.held.Add(int64(piece)) > requestsAtOnce*limit {
				r.Refused = Failed
			}
		}
		if r.Refused != Stored {
			if piece = min(piece, headBytes-len(r.Data)); piece <= 0 {
				_, err := io.CopyN(io.Discard, from, int64(left))
				return err
			}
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

// Store takes over the request's events, which decode adds to a batch unless it finds more than [MaxEvents].
// A request that was read before a stop still gets its answer.
func (r *Request) Store(ctx context.Context, in pipeline.Intake, decode func(*pipeline.Batch) error) (Verdict, error) {
	err := pipeline.ErrFull
	switch r.Refused {
	case TooLarge:
		err = fmt.Errorf("%w, or raise max_request_size", pipeline.ErrTooLarge)
	case Stored:
		b := pipeline.NewBatch()
		if err = decode(b); err == nil {
			err = in.Submit(context.WithoutCancel(ctx), b)
		} else if !errors.Is(err, pipeline.ErrTooLarge) {
			return Failed, err
		}
	}
	if err == nil {
		return Stored, nil
	}
	r.server.env.Metrics.Counter("refused_requests").Add(1)
	r.server.env.Log.Warn("a request was refused", "error", err)
	if errors.Is(err, pipeline.ErrTooLarge) {
		return TooLarge, nil
	}
	return Failed, nil
}

// Count notes an answered call, which is named "append" or "appendBatch".
func (r *Request) Count(call string, verdict Verdict) {
	name := "append_batch_calls"
	if call == "append" {
		name = "append_calls"
	}
	if r.server.env.Metrics.Counter(name).Add(1); verdict == Stored {
		r.server.env.Metrics.Counter("accepted_" + name).Add(1)
	}
}
