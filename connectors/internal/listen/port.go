package listen

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/descriptors"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxBacklog bounds the connections that are accepted after a stop. It is more than kernels queue.
	maxBacklog = 1 << 16
	// recheckInterval is how often a waiting connection asks for a descriptor, which any component may free.
	recheckInterval = 50 * time.Millisecond
)

var errNoDescriptor = errors.New("no file descriptor is left for it; raise the limit on open files (ulimit -n)")

// port is a bound TCP port that counts its connections. They have Go's default keep-alives, which end a connection
// about 150 s after its other end has vanished.
type port struct {
	*net.TCPListener
	env           pipeline.Env
	limit         int64
	outsideBudget bool
	open          *atomic.Int64
	closed        chan struct{} // signals that a connection was closed
	wanted        atomic.Bool   // a connection waits for room
}

func (c *Config) bind(ctx context.Context, env pipeline.Env) (*port, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return nil, err
	}
	env.Log.Info("listening", "protocol", "tcp", "address", l.Addr().String())
	return &port{
		TCPListener: l.(*net.TCPListener),
		env:         env,
		limit:       int64(c.MaxConnections),
		open:        env.Metrics.Gauge("connections"),
		closed:      make(chan struct{}, 1),
	}, nil
}

// Accept implements [net.Listener]. It closes each connection that there is no room for.
func (p *port) Accept() (net.Conn, error) {
	conn, err := p.acceptOrRefuse()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (p *port) acceptOrRefuse() (*counted, error) {
	for {
		conn, err := p.next()
		if err != nil {
			return nil, err
		}
		admitted, err := p.admit(conn, true)
		if err == nil {
			return admitted, nil
		}
		p.env.Metrics.Counter("refused_connections").Add(1)
		p.env.Log.Warn("a connection was refused", "peer", conn.RemoteAddr().String(), "error", err)
		_ = conn.Close() // nothing was written
	}
}

// acceptAll calls serve with each connection until ctx ends, and then with those that the kernel has queued.
// A connection that there is no room for waits, and the kernel holds what it and later ones have sent.
func (p *port) acceptAll(ctx context.Context, serve func(*counted)) {
	defer p.Close()
	woken := interruptAtStop(ctx, p.SetDeadline)
	defer woken.cancel()
	for conn, err := p.next(); err == nil; conn, err = p.next() {
		serve(p.awaitRoom(ctx, conn))
	}
	woken.wait()
	for i := 0; i < maxBacklog && readable(p); i++ {
		_ = p.SetDeadline(time.Now().Add(stopQuiet)) // a queued connection can go away
		conn, err := p.AcceptTCP()
		if err == nil {
			serve(p.awaitRoom(ctx, conn))
		} else if !isTimeout(err) {
			p.env.Log.Error("connections that waited at the stop could not be accepted", "error", err)
			return
		}
	}
}

// next fails only once the listener is closed or past its deadline: other faults, such as a lack of descriptors, pass.
func (p *port) next() (*net.TCPConn, error) {
	backoff := pipeline.Backoff{Max: time.Second}
	for {
		conn, err := p.AcceptTCP()
		if errors.Is(err, net.ErrClosed) || isTimeout(err) {
			return nil, err
		}
		p.env.Health.Report("accepting connections", err)
		if err == nil {
			return conn, nil
		}
		time.Sleep(backoff.Next())
	}
}

// awaitRoom admits a connection as soon as it can. Once ctx has ended, max_connections no longer applies.
func (p *port) awaitRoom(ctx context.Context, conn *net.TCPConn) *counted {
	const activity = "making room for a connection"
	for {
		admitted, err := p.admit(conn, ctx.Err() == nil)
		p.wanted.Store(err != nil)
		if err == nil {
			if !readable(p) { // or else others still wait
				p.env.Health.Report(activity, nil)
			}
			return admitted
		}
		p.env.Health.Report(activity, err)
		select {
		case <-p.closed:
		case <-time.After(recheckInterval):
		}
	}
}

// admit counts a connection, or says why there is no room for it. One goroutine calls it.
func (p *port) admit(conn *net.TCPConn, limited bool) (*counted, error) {
	if limited && p.open.Load() >= p.limit {
		return nil, fmt.Errorf("%d connections are open; raise max_connections", p.limit)
	}
	if !p.outsideBudget && !descriptors.AddConnection() {
		return nil, errNoDescriptor
	}
	p.open.Add(1)
	return &counted{conn, sync.OnceFunc(p.release)}, nil
}

func (p *port) release() {
	if !p.outsideBudget {
		descriptors.RemoveConnection()
	}
	p.open.Add(-1)
	signal(p.closed)
}

// counted is a connection that frees its place when it is closed.
type counted struct {
	*net.TCPConn
	release func()
}

func (c *counted) Close() error {
	c.release()
	return c.TCPConn.Close()
}
