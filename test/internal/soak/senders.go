package soak

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"
)

const (
	connections = 2000
	// sendEvery is the time between two messages, each on the next connection.
	sendEvery = 2 * time.Millisecond
)

var syslogAddress = regexp.MustCompile(`"source":"connected".*"address":"([^"]+)"`)

// senders hold syslog connections open, and send the lines on them in turn.
type senders struct {
	conns []net.Conn
	stop  context.CancelFunc
	done  chan error
	sent  int // known once they have stopped
}

// connect opens the connections, and starts sending.
func (a *agent) connect(ctx context.Context) error {
	if err := a.until(ctx, func() bool { return syslogAddress.MatchString(a.process.Printed()) }); err != nil {
		return err
	}
	address := syslogAddress.FindStringSubmatch(a.process.Printed())[1]
	s := &a.senders
	for range connections {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		s.conns = append(s.conns, conn)
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.done = make(chan error, 1)
	go func() { s.done <- s.send(ctx) }()
	return nil
}

// send goes on until ctx ends, and each connection has had a turn.
func (s *senders) send(ctx context.Context) error {
	for ; sleep(ctx, sendEvery) == nil || s.sent < connections; s.sent++ {
		if _, err := fmt.Fprintf(s.conns[s.sent%connections], "<13>Jan  1 00:00:00 host %s\n", line(s.sent)); err != nil {
			return fmt.Errorf("send on connection %d: %w", s.sent%connections, err)
		}
	}
	return nil
}

// finish stops sending, and leaves the connections open.
func (s *senders) finish() error {
	if s.stop == nil {
		return nil
	}
	s.stop()
	s.stop = nil
	return <-s.done
}

func (s *senders) close() (err error) {
	if s.stop != nil {
		s.stop()
	}
	for _, conn := range s.conns {
		err = errors.Join(err, conn.Close())
	}
	return err
}
