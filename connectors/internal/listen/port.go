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
	name          string // of the socket
	stop          context.Context
	env           pipeline.Env
	limit         int64
	outsideBudget bool
	open          *atomic.Int64
	closed        chan struct{} // signals that a connection was closed
	wanted        atomic.Bool   // a connection waits for room

	predecessorEnded <-chan struct{}
	closing          sync.Once
	accepting        sync.Mutex // held while the listener is in use
	handedOver       atomic.Bool
}

func (c *Config) newPort(ctx context.Context, env pipeline.Env) *port {
	return &port{
		name:   SocketName("tcp", c.Listen),
		stop:   ctx,
		env:    env,
		limit:  int64(c.MaxConnections),
		open:   env.Metrics.Gauge("connections"),
		closed: make(chan struct{}, 1),
	}
}

func (c *Config) bind(ctx context.Context, env pipeline.Env) (*port, error) {
	p := c.newPort(ctx, env)
	return p, p.listen(c.Listen, nil)
}

// listen takes over the predecessor's socket, or else binds one. If streams is not nil, the predecessor's connections
// may move to it.
func (p *port) listen(address string, streams *streamServer) (err error) {
	var socket any
	socket, p.predecessorEnded = inherit(p.stop, p.name, streams)
	if socket == nil {
		socket, err = new(net.ListenConfig).Listen(p.stop, "tcp", address)
		if err != nil {
			return err
		}
	}
	p.TCPListener = socket.(*net.TCPListener)
	_ = p.SetDeadline(time.Time{}) // fails only once the socket is closed
	p.env.Log.Info("listening", "protocol", "tcp", "address", p.Addr().String())
	return nil
}

// Close implements [net.Listener]. If the source has a successor, that gets the socket with its queue of connections.
func (p *port) Close() (err error) {
	p.closing.Do(func() {
		next := successorOf(p.stop, p.name)
		if next == nil {
			err = p.TCPListener.Close()
			return
		}
		p.handedOver.Store(true)
		err = p.SetDeadline(time.Now())
		p.accepting.Lock()
		defer p.accepting.Unlock()
		next.socket <- p.TCPListener
	})
	return err
}

// Accept implements [net.Listener]. It closes each connection that there is no room for.
func (p *port) Accept() (net.Conn, error) {
	conn, err := p.acceptOrRefuse()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (p *port) acceptOrRefuse() (*countedConn, error) {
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

// acceptAll calls serve with each connection until ctx ends, and then, unless the source has a successor, with those
// that the kernel has queued. A connection that there is no room for waits, and the kernel holds what it and
// later ones have sent.
func (p *port) acceptAll(ctx context.Context, serve func(*countedConn)) {
	defer p.Close()
	stopInterrupt := interruptAtStop(ctx, p.SetDeadline)
	defer stopInterrupt.cancel()
	for conn, err := p.next(); err == nil; conn, err = p.next() {
		serve(p.awaitRoom(ctx, conn))
	}
	stopInterrupt.wait()
	if successorOf(ctx, p.name) != nil {
		return
	}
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

// next accepts a connection. It retries after transient errors, such as a lack of descriptors, and fails only once the
// listener is closed or past its deadline.
func (p *port) next() (*net.TCPConn, error) {
	p.accepting.Lock()
	defer p.accepting.Unlock()
	if p.handedOver.Load() {
		return nil, net.ErrClosed
	}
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
func (p *port) awaitRoom(ctx context.Context, conn *net.TCPConn) *countedConn {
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
func (p *port) admit(conn *net.TCPConn, limited bool) (*countedConn, error) {
	if limited && p.open.Load() >= p.limit {
		return nil, fmt.Errorf("%d connections are open; raise max_connections", p.limit)
	}
	if !p.outsideBudget && !descriptors.AddConnection() {
		return nil, errNoDescriptor
	}
	p.open.Add(1)
	admitted := &countedConn{TCPConn: conn}
	admitted.port.Store(p)
	return admitted, nil
}

func (p *port) release() {
	if !p.outsideBudget {
		descriptors.RemoveConnection()
	}
	p.open.Add(-1)
	signal(p.closed)
}

// countedConn is a connection that counts toward its port's limit until it is closed.
type countedConn struct {
	*net.TCPConn
	port atomic.Pointer[port] // nil once it is closed
}

func (c *countedConn) Close() error {
	if p := c.port.Swap(nil); p != nil {
		p.release()
	}
	return c.TCPConn.Close()
}

// move counts the connection at another port, even past that port's limit.
func (c *countedConn) move(from, to *port) {
	if c.port.CompareAndSwap(from, to) {
		from.open.Add(-1)
		to.open.Add(1)
	}
}
