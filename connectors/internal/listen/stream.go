package listen

import (
	"errors"
	"net"
	"time"
)

// ErrPaused says that nothing came in time for [Stream.ReadWithin].
var ErrPaused = errors.New("the sender has paused")

// Stream is one sender's connection.
//
// Once the source is stopping, a read fails when all that the sender had written has been read. It also fails after the
// idle timeout, if there is one, but only when another connection is waiting for room. It returns io.EOF only if the
// sender ended the stream. After one failure all reads fail.
//
// During any read, a reload may move the stream to the source's successor. What that read and later ones return
// must go to the intake of the new [Stream.Handler].
type Stream struct {
	net.Conn
	// Unfinished is the place for the start of a message whose end has yet to come.
	Unfinished *Unfinished

	transport *connection
	server    *streamServer
}

// Handler returns the handler of the source that has the stream.
func (s *Stream) Handler() Handler { return s.server.protocol.Handler }

// StartMessage puts Unfinished, which must be empty, under the limits of the source that has the stream.
// A message that a reload finds unfinished thus ends under the limits that it began with.
func (s *Stream) StartMessage() { s.Unfinished.buffers = s.server.buffers }

// CloseWrite ends our side of the stream. Reads still work.
func (s *Stream) CloseWrite() error { return s.transport.raw.CloseWrite() }

// ReadWithin is Read, but returns [ErrPaused] if nothing comes for the duration of pause. Later reads still work.
func (s *Stream) ReadWithin(p []byte, pause time.Duration) (int, error) {
	s.transport.pause = pause
	n, err := s.Read(p)
	s.transport.pause = 0
	if isTimeout(err) {
		return n, ErrPaused
	}
	return n, err
}

// handOver moves the stream to its source's successor, if there is one that can go on with it.
func (s *Stream) handOver() bool {
	from := s.server
	next := successorOf(from.port.stop, from.port.name)
	if next == nil || next.streams == nil || !next.streams.canContinue(from) {
		return false
	}
	s.server = next.streams
	s.server.streams.Add(1)
	c := s.transport
	c.raw.move(from.port, s.server.port)
	c.stop = s.server.port.stop
	c.stopInterrupt = interruptAtStop(c.stop, c.SetReadDeadline)
	c.idle = s.server.idle
	c.roomWanted = &s.server.port.wanted
	c.halfClose = s.Conn != nil && !s.server.protocol.Replies // never during a handshake
	from.streams.Done()
	return true
}
