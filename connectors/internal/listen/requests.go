package listen

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// Requests holds the keys of a source whose senders wait for an answer. Embed it.
// It closes at once each connection that there is no room for.
type Requests struct {
	Config
	IdleTimeout time.Duration `toml:"idle_timeout" default:"30m" min:"1ms"`
}

// Listener binds the TCP port, for a server that sets its own deadlines.
func (r *Requests) Listener(ctx context.Context, env pipeline.Env) (net.Listener, error) {
	p, err := r.bind(ctx, env)
	if err != nil {
		return nil, err
	}
	return r.secure(p), nil
}

// Serve calls handle on a goroutine for each TCP connection, and closes that afterwards. It returns once ctx has
// ended and every call has returned. Any goroutine may call disconnect, which closes the connection without waiting.
//
// A read fails after the idle timeout. Once ctx has ended, a read fails when all that had already arrived has been
// read. It returns io.EOF only if the sender ended the stream. After one failure all reads fail, while writes still
// work.
func (r *Requests) Serve(ctx context.Context, env pipeline.Env, handle func(conn net.Conn, disconnect func())) error {
	p, err := r.bind(ctx, env)
	if err != nil {
		return err
	}
	defer p.Close()
	context.AfterFunc(ctx, func() { _ = p.Close() })
	var group sync.WaitGroup
	for raw, err := p.acceptOrRefuse(); err == nil; raw, err = p.acceptOrRefuse() {
		disconnect := func() { _ = raw.Close() }
		group.Go(func() {
			newConnection(ctx, raw, r.IdleTimeout).serve(env, r.tls, func(conn net.Conn) { handle(conn, disconnect) })
		})
	}
	group.Wait()
	return nil
}
