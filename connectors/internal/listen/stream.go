package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	handshakeTimeout = 10 * time.Second
	// lastBytes bounds what is read after a stop. It is more than a socket's buffer holds.
	lastBytes = 8 << 20
)

var errStopping = errors.New("the source is stopping")

// Serve calls handle on a goroutine for each TCP connection, and closes that afterwards. It returns once ctx has
// ended and every call has returned.
//
// A read fails after the idle timeout and, once ctx has ended, when it has had what had already arrived. It returns
// io.EOF only if the sender ended the stream. After one failure all reads fail, while writes still work.
func (c *Config) Serve(ctx context.Context, env pipeline.Env, handle func(net.Conn)) error {
	l, err := c.bind(ctx, env)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = l.Close() })
	var group sync.WaitGroup
	for conn, err := l.accept(); err == nil; conn, err = l.accept() {
		group.Go(func() { c.serve(ctx, env, conn, handle) })
	}
	group.Wait()
	return nil
}

func (c *Config) serve(ctx context.Context, env pipeline.Env, raw *counted, handle func(net.Conn)) {
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.CloseRead() })() // fails only if reading has ended anyway
	conn := &stream{Conn: raw, stop: ctx, idle: c.IdleTimeout}
	if c.tls == nil {
		handle(conn)
		return
	}
	secure := tls.Server(conn, c.tls)
	defer secure.Close()
	limit, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := secure.HandshakeContext(limit); err == nil {
		handle(secure)
	} else if !errors.Is(err, io.EOF) { // a probe of the port
		env.Log.Warn("a TLS handshake failed", "peer", raw.RemoteAddr().String(), "error", err)
	}
}

type stream struct {
	net.Conn
	stop context.Context
	idle time.Duration
	late int // bytes read since the stop
	err  error
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	_ = s.SetReadDeadline(time.Now().Add(s.idle)) // if this fails, so does the read
	n, s.err = s.Conn.Read(p)
	if s.stop.Err() != nil {
		if s.late += n; s.err != nil || s.late > lastBytes {
			s.err = errStopping
		}
	}
	return n, s.err
}
