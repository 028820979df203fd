package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// stopLinger bounds how long a stop waits, in all, for a sender that keeps sending.
const stopLinger = 2 * time.Second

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
	// Framing names the type of source, and any setting that a connection cannot change between two messages.
	// Connections move to a successor only if its Framing is the same.
	Framing string
	Handler Handler
}

// Handler is one run of a source.
type Handler interface {
	// Handle reads a stream until that fails. The call outlasts the run if the stream moves to a successor.
	Handle(*Stream)
}

// streamServer is one call of [Streams.Serve].
type streamServer struct {
	port     *port
	protocol Protocol
	tls      *tls.Config
	idle     time.Duration
	buffers  *Buffers
	streams  sync.WaitGroup
}

// Serve handles each TCP connection on a goroutine of its own, and closes it afterwards. It returns once ctx has
// ended and all are closed, or have moved to the source's successor.
func (s *Streams) Serve(ctx context.Context, env pipeline.Env, protocol Protocol) error {
	server := &streamServer{
		port:     s.newPort(ctx, env),
		protocol: protocol,
		tls:      s.tls.Clone(),
		idle:     s.IdleTimeout,
		buffers:  NewBuffers(ctx, env, int64(s.MaxBuffered), protocol.MaxMessage),
	}
	if server.tls != nil {
		// A sender that closes with a ticket unread resets the connection, and its kernel drops what it has yet to send.
		server.tls.SessionTicketsDisabled = true
	}
	if err := server.port.listen(s.Listen, server); err != nil {
		return err
	}
	server.port.acceptAll(ctx, func(raw *countedConn) {
		server.streams.Add(1)
		go server.serve(raw)
	})
	<-server.port.predecessorEnded // until then, more streams may move here
	server.streams.Wait()
	return nil
}

func (s *streamServer) serve(raw *countedConn) {
	c := newConnection(s.port.stop, raw, s.idle)
	stream := &Stream{Unfinished: s.buffers.NewUnfinished(), transport: c, server: s}
	c.linger = stopLinger
	c.roomWanted = &s.port.wanted
	c.handOver = stream.handOver
	c.serve(s.port.env, s.tls, func(conn net.Conn) {
		defer stream.Unfinished.Close()
		c.halfClose = !stream.server.protocol.Replies
		stream.Conn = conn
		stream.StartMessage()
		stream.Handler().Handle(stream)
	})
	if errors.Is(c.err, errStillSending) || errors.Is(c.err, errStopping) && c.linger <= 0 {
		stream.server.port.env.Log.Warn("a sender went on sending after the stop, and was disconnected", "peer", raw.RemoteAddr().String())
	}
	stream.server.streams.Done()
}

// canContinue reports whether s reads the connections of another server as that did, and trusts the same senders.
func (s *streamServer) canContinue(other *streamServer) bool {
	if s.protocol.Framing != other.protocol.Framing {
		return false
	}
	if s.tls == nil || other.tls == nil {
		return s.tls == other.tls
	}
	return s.tls.ClientCAs.Equal(other.tls.ClientCAs)
}
