package listen

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// stopLinger bounds how long a stop waits, in all, for a sender that keeps sending.
const stopLinger = 2 * time.Second

// ErrPaused says that nothing came in time for [Stream.ReadWithin].
var ErrPaused = errors.New("the sender has paused")

// Streams holds the keys of a source whose senders may write without ever reading. Embed it.
type Streams struct {
	Config
	IdleTimeout time.Duration  `toml:"idle_timeout" default:"0s" min:"0s"`
	MaxBuffered pipeline.Bytes `toml:"max_buffered" default:"32MiB" min:"1B"`
}

// Protocol is what [Streams.Serve] must know of a source.
type Protocol struct {
	// Replies says that Handle writes to its stream.
	Replies bool
	// MaxMessage is the most bytes that Handle keeps in [Stream.Unfinished].
	MaxMessage int
	// Handle reads a stream until that fails.
	Handle func(*Stream)
}

// Stream is one sender's connection.
//
// Once the source is stopping, a read fails when it has had all that the sender had written. It also fails past any
// idle timeout, but only when another connection needs the place. It returns io.EOF only if the sender ended the
// stream. After one failure all reads fail.
type Stream struct {
	net.Conn
	// Unfinished is the place for the start of a message whose end has yet to come.
	Unfinished *Unfinished

	below *connection
}

// ReadWithin is Read, but returns [ErrPaused] if nothing comes for the duration of pause. Later reads still work.
func (s *Stream) ReadWithin(p []byte, pause time.Duration) (int, error) {
	s.below.pause = pause
	n, err := s.Read(p)
	s.below.pause = 0
	if isTimeout(err) {
		return n, ErrPaused
	}
	return n, err
}

// Serve handles each TCP connection on a goroutine of its own, and closes it afterwards. It returns once ctx has
// ended and all are closed.
func (s *Streams) Serve(ctx context.Context, env pipeline.Env, protocol Protocol) error {
	p, err := s.bind(ctx, env)
	if err != nil {
		return err
	}
	config := s.tls.Clone()
	if config != nil {
		// A sender that closes with a ticket unread resets the connection, and its kernel drops what it has yet to send.
		config.SessionTicketsDisabled = true
	}
	buffers := NewBuffers(ctx, env, int64(s.MaxBuffered), protocol.MaxMessage)

	var group sync.WaitGroup
	p.acceptAll(ctx, func(raw *counted) {
		group.Go(func() {
			c := newConnection(ctx, raw, s.IdleTimeout)
			c.linger = stopLinger
			c.placeWanted = &p.wanted
			c.serve(env, config, func(conn net.Conn) {
				c.halfClose = !protocol.Replies
				stream := &Stream{Conn: conn, Unfinished: buffers.NewUnfinished(), below: c}
				defer stream.Unfinished.Close()
				protocol.Handle(stream)
			})
			if errors.Is(c.err, errTalking) || errors.Is(c.err, errStopping) && c.linger <= 0 {
				env.Log.Warn("a sender went on sending after the stop, and was disconnected", "peer", raw.RemoteAddr().String())
			}
		})
	})
	group.Wait()
	return nil
}
