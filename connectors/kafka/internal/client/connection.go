package client

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
)

// writeBytes is how much a broker must take within the timeout, to count as listening.
const writeBytes = 64 << 10

// connection is a connection to a broker. It serves one call at a time.
type connection struct {
	broker *sarama.Broker
	// Ending ctx makes the running call and all later ones fail at once. sarama's calls take no context.
	ctx    context.Context
	cancel context.CancelFunc

	// timeout is the time.Duration for which no byte may move, and timedOut says that this has happened.
	timeout  atomic.Int64
	timedOut atomic.Bool
}

// dial starts to connect. A failure shows in the first call.
func dial(addr string, config sarama.Config, timeout time.Duration) (*connection, error) {
	c := &connection{broker: sarama.NewBroker(addr)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.timeout.Store(int64(timeout))
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = c
	if err := c.broker.Open(&config); err != nil {
		c.cancel()
		return nil, err
	}
	return c, nil
}

func (c *connection) close() {
	c.cancel()
	_ = c.broker.Close() // fails only if it is closed already
}

// Dial is called by sarama.
func (c *connection) Dial(network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: time.Duration(c.timeout.Load())}
	conn, err := dialer.DialContext(c.ctx, network, address)
	if err != nil {
		netErr, ok := errors.AsType[net.Error](err)
		c.timedOut.Store(ok && netErr.Timeout())
		return nil, err
	}
	context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	return socket{conn, c}, nil
}

// socket times silence and not whole messages, so that a large one gets through a slow network. It therefore ignores
// sarama's deadlines.
type socket struct {
	net.Conn
	owner *connection
}

func (socket) SetReadDeadline(time.Time) error  { return nil }
func (socket) SetWriteDeadline(time.Time) error { return nil }

func (s socket) Read(p []byte) (int, error) { return s.timed(s.Conn.Read, p) }

func (s socket) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = s.timed(s.Conn.Write, p[written:min(len(p), written+writeBytes)])
		written += n
	}
	return written, err
}

func (s socket) timed(move func([]byte) (int, error), p []byte) (int, error) {
	if err := s.SetDeadline(time.Now().Add(time.Duration(s.owner.timeout.Load()))); err != nil {
		return 0, err
	}
	n, err := move(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.owner.timedOut.Store(true)
		_ = s.Close() // sarama would ask again
	}
	return n, err
}
