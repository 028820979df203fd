package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	handshakeTimeout = 10 * time.Second
	writeTimeout     = 10 * time.Second
	// idleRecheck is how often an idle connection checks whether a new connection is waiting for room.
	idleRecheck = 5 * time.Second
	// sendBuffer is more than a sender's kernel holds for a connection.
	sendBuffer = 8 << 20
	// stopQuiet is how long a connection must be silent after a stop to count as having nothing more to deliver.
	stopQuiet = 250 * time.Millisecond
)

var (
	errStopping     = errors.New("the source is stopping")
	errIdle         = errors.New("nothing came within idle_timeout")
	errStillSending = errors.New("the sender went on sending after the source had stopped")
)

// connection is an accepted connection, below any TLS. One goroutine reads and writes.
//
// A read fails after the idle timeout. Once the source is stopping, a read fails when all that was already sent has
// been read. It returns io.EOF only if the sender ended the stream. After one failure all reads fail, while writes
// still work.
type connection struct {
	net.Conn
	raw           *countedConn
	stop          context.Context
	stopInterrupt interruption

	idle  time.Duration // 0 for no limit
	pause time.Duration // if not 0, a read times out after so long, and later ones still work
	// linger is how long, in all, reads may still wait after a stop.
	linger time.Duration
	// halfClose says to end our side of the stream at a stop, which tells some senders to connect again.
	halfClose bool
	// roomWanted, if set, makes the idle timeout end only our side of the stream. A sender may not notice that, so
	// reading continues until roomWanted says that another connection is waiting for room.
	roomWanted *atomic.Bool
	// handOver, if set, is called at a stop. It reports whether the connection goes on under another source.
	handOver func() bool

	stopping  bool
	lateBytes int // that may still be read after a stop
	err       error
	// reset is the connection reset that a write has seen. The kernel reports a reset only once, so later reads would
	// see a plain end of the stream.
	reset error
}

func newConnection(ctx context.Context, raw *countedConn, idle time.Duration) *connection {
	return &connection{Conn: raw, raw: raw, stop: ctx, stopInterrupt: interruptAtStop(ctx, raw.SetReadDeadline), idle: idle}
}

// serve calls handle with the connection, inside TLS unless config is nil, and then closes it.
func (c *connection) serve(env pipeline.Env, config *tls.Config, handle func(net.Conn)) {
	defer c.raw.Close()
	defer func() { c.stopInterrupt.cancel() }() // a handover replaces it
	if config == nil {
		handle(c)
		return
	}
	secure := tls.Server(c, config)
	defer secure.Close()
	// A stop does not end the handshake: the sender may have finished its part, and sent events behind it.
	limit, cancel := context.WithTimeout(context.WithoutCancel(c.stop), handshakeTimeout)
	defer cancel()
	err := secure.HandshakeContext(limit)
	if err == nil {
		handle(secure)
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, errStopping) { // a probe of the port
		env.Log.Warn("a TLS handshake failed", "peer", c.RemoteAddr().String(), "error", err)
	}
}

// Write fails if the sender does not take p in time.
func (c *connection) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // if this fails, so does the write
	n, err := c.raw.Write(p)
	if errors.Is(err, syscall.ECONNRESET) {
		c.reset = err
	}
	return n, err
}

func (c *connection) Read(p []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err = c.read(p)
	if errors.Is(err, io.EOF) && c.reset != nil {
		err = c.reset
	}
	if !isTimeout(err) {
		c.err = err
	}
	return n, err
}

func (c *connection) read(p []byte) (int, error) {
	wait := c.idle
	if c.pause > 0 {
		wait = c.pause
	}
	for !c.stopping {
		c.waitAtMost(wait)
		// A stop sets its own deadline. Checking for the stop after setting ours makes sure that ours never overwrites
		// it unnoticed.
		if c.stop.Err() != nil {
			c.stopInterrupt.wait()
			if c.handOver != nil && c.handOver() {
				return c.read(p)
			}
			c.beginStop()
			break
		}
		n, err := c.raw.Read(p)
		switch {
		case !isTimeout(err):
			return n, err
		case c.stop.Err() != nil:
		case readable(c.raw): // data is waiting, so it was this process that was slow
		case c.pause > 0:
			return 0, err
		case c.roomWanted == nil || c.roomWanted.CompareAndSwap(true, false):
			return 0, errIdle
		default:
			_ = c.raw.CloseWrite() // if this fails, so does the read
			wait = min(wait, idleRecheck)
		}
	}
	return c.readLate(p)
}

// waitAtMost sets the deadline of the next read, or removes it if d is 0.
func (c *connection) waitAtMost(d time.Duration) {
	var deadline time.Time
	if d > 0 {
		deadline = time.Now().Add(d)
	}
	_ = c.SetReadDeadline(deadline) // if this fails, so does the read
}

func (c *connection) beginStop() {
	c.stopping = true
	c.lateBytes = receiveBuffer(c.raw) + sendBuffer
}

// readLate reads what the kernels at both ends held at the stop.
func (c *connection) readLate(p []byte) (n int, err error) {
	if c.halfClose {
		c.halfClose = false
		_ = c.raw.CloseWrite() // if this fails, so does the read
	}
	if c.lateBytes <= 0 {
		return 0, errStillSending
	}
	defer func() { c.lateBytes -= n }()
	if !readable(c.raw) {
		if c.linger <= 0 {
			return 0, errStopping
		}
		began := time.Now()
		c.waitAtMost(stopQuiet)
		n, err = c.raw.Read(p)
		c.linger -= time.Since(began)
		if !isTimeout(err) {
			return n, err
		}
		if !readable(c.raw) {
			return 0, errStopping
		}
	}
	c.waitAtMost(0)
	return c.raw.Read(p)
}
