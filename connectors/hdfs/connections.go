package hdfs

import (
	"context"
	"net"
	"time"
)

// connections dials for a client, and keeps what it has dialled. The client takes no contexts, so cutting them is what interrupts it.
type connections struct {
	intact context.Context
	// cut closes every connection and refuses new ones.
	cut context.CancelFunc
}

func newConnections() connections {
	intact, cut := context.WithCancel(context.Background())
	return connections{intact, cut}
}

// dialer returns a function that dials within timeout. The same goes for the handshake that follows, after which the
// client sets deadlines of its own.
func (w connections) dialer(timeout time.Duration) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(w.intact, network, address)
		if err != nil {
			return nil, err
		}
		_ = conn.SetDeadline(time.Now().Add(timeout)) // it fails only once the connection is closed
		return connection{conn, context.AfterFunc(w.intact, func() { _ = conn.Close() })}, nil
	}
}

type connection struct {
	net.Conn
	forget func() bool
}

func (w connection) Close() error {
	w.forget()
	return w.Conn.Close()
}
