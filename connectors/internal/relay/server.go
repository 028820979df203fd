// Package relay holds what Flume's two RPC protocols have in common: at the receiving end, bounded requests that are
// stored whole; at the sending end, one connection and the meaning of each answer.
package relay

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

// Verdict is the answer to a call.
type Verdict int

// Flume knows only the first two verdicts, and treats TooLarge as Failed.
const (
	Stored Verdict = iota
	Failed
	TooLarge
)

const (
	// MaxEvents bounds one request.
	MaxEvents = 1 << 17
	// requestsAtOnce is how many requests of the largest size all connections together may hold.
	requestsAtOnce = 8
)

// Server holds a source's keys. Embed it.
type Server struct {
	listen.Requests
	MaxRequestSize pipeline.Bytes `toml:"max_request_size" default:"16MiB" min:"1KiB" max:"128MiB"`

	env    pipeline.Env
	budget *listen.Budget
}

// Open implements [pipeline.Opener].
func (s *Server) Open(_ context.Context, env pipeline.Env) error {
	s.env = env
	s.budget = listen.NewBudget(requestsAtOnce * int64(s.MaxRequestSize))
	return nil
}

// Traits implements [pipeline.HasTraits].
func (s *Server) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Resent, Socket: listen.SocketName("tcp", s.Listen)}
}

// Accept calls handle for each connection until ctx ends, and logs the error that it returns.
func (s *Server) Accept(ctx context.Context, handle func(net.Conn, *Request) error) error {
	if s.env.Drain {
		return nil
	}
	return s.Serve(ctx, s.env, func(conn net.Conn, disconnect func()) {
		request := &Request{server: s, held: s.budget.NewAllowance(disconnect)}
		defer request.Reset()
		err := handle(conn, request)
		if !request.held.Keep() {
			s.env.Log.Warn("a request had stalled, and its connection was closed to make room for others", "peer", conn.RemoteAddr().String())
		} else if !errors.Is(err, io.EOF) && ctx.Err() == nil {
			s.env.Metrics.Counter("broken_connections").Add(1)
			s.env.Log.Warn("a connection was closed; if that repeats, check that both ends agree on protocol, compression and TLS",
				"peer", conn.RemoteAddr().String(), "error", err)
		}
	})
}
