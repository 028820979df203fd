package jms

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// ioTimeout bounds connecting and subscribing, and each write.
	ioTimeout = 30 * time.Second
	// missedHeartbeats is how many heartbeats in a row a broker may miss.
	missedHeartbeats = 3
)

var errClosed = errors.New("the broker closed the connection")

// conn is a connection to a broker. One goroutine may read while others write.
type conn struct {
	*reader
	socket net.Conn
	// heartbeat is the time between our heartbeats. silence is the longest that the broker may send none, or 0 for no limit.
	heartbeat, silence time.Duration
}

// subscribe connects, logs in and subscribes. The connection's frame is then the broker's
// first answer, which may already be a message.
func (s *source) subscribe(ctx context.Context, broker string) (*conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ioTimeout, fmt.Errorf("the broker did not answer in %v", ioTimeout))
	defer cancel()
	dial := new(net.Dialer).DialContext
	if s.tls != nil {
		dial = (&tls.Dialer{Config: s.tls}).DialContext
	}
	socket, err := dial(ctx, "tcp", broker)
	if err != nil {
		return nil, err
	}
	c := &conn{socket: socket}
	c.reader = newReader(c, int(s.MaxEventSize))

	stop := context.AfterFunc(ctx, c.close)
	if err = c.login(s, broker); err != nil {
		err = fmt.Errorf("log in: %w", err)
	} else if err = c.ask(s.subscribeFrame(c, 0)); err != nil {
		err = fmt.Errorf("subscribe to %q: %w", s.destination(), err)
	}
	if !stop() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (s *source) subscribeFrame(c *conn, id int) []byte {
	return encode("SUBSCRIBE",
		header{"id", strconv.Itoa(id) + string(c.mark)},
		header{"destination", s.destination()},
		header{"ack", "client-individual"},
		header{"selector", strings.TrimSpace(s.Selector)},
		header{"activemq.prefetchSize", strconv.Itoa(s.Prefetch)},
		header{"activemq.subscriptionName", s.Subscription},
		c.receipt("subscribed"))
}

// receipt returns the header that asks for a receipt.
func (c *conn) receipt(name string) header { return header{"receipt", name + string(c.mark)} }

// askForReceipt makes the broker send a frame, and has no other effect.
func (c *conn) askForReceipt() error {
	empty := header{"transaction", "empty"}
	return c.write(append(encode("BEGIN", empty), encode("ABORT", empty, c.receipt("prompted"))...))
}

func (c *conn) login(s *source, broker string) error {
	host, _, _ := net.SplitHostPort(broker)
	// We promise less than we do, because a broker may allow no delay at all.
	promise := missedHeartbeats * s.Heartbeat
	err := c.ask(encode("CONNECT",
		header{"accept-version", "1.2"},
		header{"host", host},
		header{"heart-beat", fmt.Sprintf("%d,%d", promise.Milliseconds(), s.Heartbeat.Milliseconds())},
		header{"client-id", s.ClientID},
		header{"login", s.Username},
		header{"passcode", string(s.Password)}))
	if err != nil {
		return err
	}
	if c.frame.command != "CONNECTED" || string(c.frame.get("version")) != "1.2" {
		return errors.New("the broker does not speak version 1.2 of STOMP")
	}
	c.classic = bytes.HasPrefix(c.frame.get("server"), []byte("ActiveMQ/"))
	if c.classic {
		c.mark = []byte("-" + rand.Text())
		c.prompt = c.askForReceipt
	}
	c.heartbeat = s.Heartbeat
	sends, _, _ := bytes.Cut(c.frame.get("heart-beat"), []byte(","))
	if ms, err := strconv.ParseUint(string(sends), 10, 32); err == nil && ms > 0 {
		c.silence = missedHeartbeats * max(s.Heartbeat, time.Duration(ms)*time.Millisecond)
	}
	return nil
}

// ask sends a frame and receives one.
func (c *conn) ask(frame []byte) error {
	if err := c.write(frame); err != nil {
		return err
	}
	return c.receive()
}

// receive reads a frame, and makes an error of the broker's ERROR.
func (c *conn) receive() error {
	err := c.next()
	if err == nil && c.frame.command == "ERROR" {
		// Its body is left out: it may quote a frame, and so a password.
		said := fmt.Sprintf("%.300q", c.frame.get("message"))
		return fmt.Errorf("the broker says %s", pipeline.Private(said))
	}
	return err
}

// Read feeds the reader. Only the time spent here counts as the broker's silence, not that of a full pipeline.
func (c *conn) Read(p []byte) (int, error) {
	if c.silence > 0 {
		if err := c.socket.SetReadDeadline(time.Now().Add(c.silence)); err != nil {
			return 0, err
		}
	}
	n, err := c.socket.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		err = errClosed
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("the broker has sent no heartbeat for %v", c.silence)
	}
	return n, err
}

func (c *conn) write(frames []byte) error {
	if err := c.socket.SetWriteDeadline(time.Now().Add(ioTimeout)); err != nil {
		return err
	}
	_, err := c.socket.Write(frames)
	return err
}

// close has no error to report: the broker sends again whatever it did not see acknowledged.
func (c *conn) close() { _ = c.socket.Close() }
