package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// MaxAnswerBytes bounds what a server may answer.
	MaxAnswerBytes = 1 << 20

	// An event of more than largeEvent bytes travels alone by default. Flume gives no sign that one is too large for
	// it: it hangs up, or says that its channel is full. So such an event is suspect, and is tried for largeEventWait.
	largeEvent     = 1 << 20
	largeEventWait = time.Minute
)

var errFailed = errors.New("the other end did not take the events: its channel is full, " +
	"or, if it is Flume, call_size is above its transactionCapacity")

// Caller speaks a protocol on one connection.
type Caller interface {
	// Call sends the events of b from index from up to, but not including, to.
	Call(b *pipeline.Batch, from, to int) (Verdict, error)
	// ReachesSluice reports whether the other end is known to be Sluice.
	ReachesSluice() bool
}

// Client holds a sink's keys and its connection. Embed it.
type Client struct {
	Address  string            `toml:"address,required"`
	CallSize int               `toml:"call_size" default:"100" min:"1"`
	TLS      *tlsconfig.Client `toml:"tls"`

	tls     *tls.Config
	conn    net.Conn
	caller  Caller
	sluice  bool // the other end was known to be Sluice at the latest answer
	metrics *pipeline.Metrics
}

// Check implements [pipeline.Checker].
func (c *Client) Check(env pipeline.Env) (err error) {
	c.metrics = env.Metrics
	c.tls, err = c.TLS.Config()
	if strings.Contains(c.Address, "@") { // it is not quoted, as it may hold a password
		return errors.Join(err, pipeline.KeyErrorf("address", `a login does not go in the address, and the protocol has none; `+
			`write a host and a port, such as "collector:4141", and use tls with a certificate`))
	}
	host, port, _ := net.SplitHostPort(c.Address) // after a mistake there is no port
	if n, _ := strconv.ParseUint(port, 10, 64); host == "" || n == 0 || n > 65535 {
		return errors.Join(err, pipeline.KeyErrorf("address", `%q is not a host and a port, such as "collector:4141"`, c.Address))
	}
	if c.tls != nil && c.tls.ServerName == "" {
		c.tls.ServerName = host
	}
	return err
}

// Traits implements [pipeline.TunedSink].
func (*Client) Traits() pipeline.SinkTraits {
	return pipeline.SinkTraits{Batch: pipeline.Size{Events: 4096, Bytes: largeEvent}}
}

// Secure adds TLS to a connection, if that is configured.
func (c *Client) Secure(conn net.Conn) net.Conn {
	if c.tls == nil {
		return conn
	}
	return tls.Client(conn, c.tls)
}

// Close drops the connection.
func (c *Client) Close() error {
	if c.conn != nil {
		_ = c.conn.Close() // every call on it has had its answer, or has failed
		c.metrics.Counter("disconnects").Add(1)
	}
	c.conn = nil
	c.caller = nil
	return nil
}

// Send does the work of a sink's Write. handshake starts the protocol on a new connection.
func (c *Client) Send(ctx context.Context, b *pipeline.Batch, handshake func(net.Conn) (Caller, error)) error {
	var outcomes pipeline.Outcomes
	for from, size := 0, b.Len(); from < b.Len(); {
		reused := c.conn != nil
		to, verdict, err := c.call(ctx, b, from, size, handshake)
		switch {
		case err != nil && reused && ctx.Err() == nil: // the other end may merely have closed an idle connection
		case (err != nil || verdict == Failed) && ctx.Err() == nil && !c.sluice && to == from+1 && b.At(from).Bytes() > largeEvent:
			err = fmt.Errorf("%s did not take an event of %d bytes, which may be too large for it: %w",
				c.Address, b.At(from).Bytes(), cmp.Or(err, errFailed))
			outcomes.Suspect(from, err, largeEventWait)
			from = to
		case err != nil || verdict == Failed:
			err = fmt.Errorf("%s: %w", c.Address, cmp.Or(err, errFailed))
			for i := from; i < b.Len(); i++ {
				outcomes.Retry(i, err)
			}
			return outcomes.Err()
		case verdict == TooLarge && to-from > 1:
			size = (to - from) / 2
		case verdict == TooLarge:
			outcomes.Reject(from, fmt.Sprintf("its %d bytes are more than %s takes; raise max_request_size or the channel's max_bytes there",
				b.At(from).Bytes(), c.Address))
			from = to
			size = b.Len()
		default:
			from = to
		}
	}
	return outcomes.Err()
}

// call sends at most size events, and says where they end. After an error there is no connection.
func (c *Client) call(
	ctx context.Context, b *pipeline.Batch, from, size int, handshake func(net.Conn) (Caller, error),
) (to int, verdict Verdict, err error) {
	if c.conn == nil {
		if c.conn, err = new(net.Dialer).DialContext(ctx, "tcp", c.Address); err != nil {
			c.metrics.Counter("failed_connects").Add(1)
			return 0, Failed, err
		}
		c.metrics.Counter("connects").Add(1)
	}
	conn := c.conn
	inTime := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if !inTime() && err != nil {
			err = fmt.Errorf("no answer: %w", ctx.Err())
		}
		if err != nil || ctx.Err() != nil {
			_ = c.Close()
		}
	}()
	if c.caller == nil {
		if c.caller, err = handshake(conn); err != nil {
			return 0, Failed, fmt.Errorf("handshake: %w", err)
		}
	}
	if !c.caller.ReachesSluice() {
		size = min(size, c.CallSize)
	}
	to = min(from+size, b.Len())
	verdict, err = c.caller.Call(b, from, to)
	if err == nil {
		c.sluice = c.caller.ReachesSluice()
	}
	return to, verdict, err
}
