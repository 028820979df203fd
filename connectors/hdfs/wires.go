package hdfs

import (
	"context"
	"net"
	"time"
)

const dialTimeout = 10 * time.Second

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

func (w wires) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(w.intact, network, address)
	if err != nil {
		return nil, err
	}
	return wire{conn, context.AfterFunc(w.intact, func() { _ = conn.Close() })}, nil
}

type wire struct {
	net.Conn
	forget func() bool
}

func (w wire) Close() error {
	w.forget()
	return w.Conn.Close()
}
