package hdfs

import (
	"context"
	"net"
	"time"
)

// wires makes a client's connections. The client takes no contexts, so cutting them is what interrupts it.
type wires struct {
	intact context.Context
	// cut closes every connection and refuses new ones.
	cut context.CancelFunc
}

func newWires() wires {
	intact, cut := context.WithCancel(context.Background())
	return wires{intact, cut}
}

// dialer returns a function that dials within timeout. The same goes for the handshake that follows, after which the
// client sets deadlines of its own.
func (w wires) dialer(timeout time.Duration) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(w.intact, network, address)
		if err != nil {
			return nil, err
		}
		_ = conn.SetDeadline(time.Now().Add(timeout)) // it fails only once the connection is closed
		return wire{conn, context.AfterFunc(w.intact, func() { _ = conn.Close() })}, nil
	}
}

type wire struct {
	net.Conn
	forget func() bool
}

func (w wire) Close() error {
	w.forget()
	return w.Conn.Close()
}
