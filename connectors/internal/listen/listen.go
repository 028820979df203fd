// Package listen is the sockets of sources that senders connect to: the keys that they share, loopback by default,
// TLS, and the limits on connections and idle time.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

// Config holds the keys of every source that listens. Embed it; a source with a Check of its own must call this one.
type Config struct {
	Listen         string            `toml:"listen,required"`
	MaxConnections int               `toml:"max_connections" default:"4096" min:"1"`
	IdleTimeout    time.Duration     `toml:"idle_timeout" default:"30m" min:"1ms"`
	TLS            *tlsconfig.Server `toml:"tls"`

	tls *tls.Config
}

// Check reads the certificates, and completes Listen: with no host, that is loopback.
func (c *Config) Check(pipeline.Env) (err error) {
	c.tls, err = c.TLS.Config()
	if !strings.Contains(c.Listen, ":") {
		c.Listen = ":" + c.Listen
	}
	if strings.HasPrefix(c.Listen, ":") {
		c.Listen = "127.0.0.1" + c.Listen
	}
	_, port, _ := net.SplitHostPort(c.Listen) // after a mistake there is no port
	if _, portErr := strconv.ParseUint(port, 10, 16); portErr != nil {
		return errors.Join(err, pipeline.KeyErrorf("listen",
			`write a host and a port up to 65535, such as "127.0.0.1:5140", or "0.0.0.0:5140" for every interface`))
	}
	return err
}

// Listener binds the TCP port, for a server that sets its own deadlines. It closes at once each connection past
// the limit.
func (c *Config) Listener(ctx context.Context, env pipeline.Env) (net.Listener, error) {
	l, err := c.bind(ctx, env)
	switch {
	case err != nil:
		return nil, err
	case c.tls != nil:
		return tls.NewListener(l, c.tls), nil
	}
	return l, nil
}

func (c *Config) bind(ctx context.Context, env pipeline.Env) (*limited, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return nil, err
	}
	env.Log.Info("listening", "protocol", "tcp", "address", l.Addr().String())
	return &limited{l.(*net.TCPListener), env, int64(c.MaxConnections), env.Metrics.Gauge("connections")}, nil
}

// Peer returns the IP address of a connection's other end.
func Peer(conn net.Conn) netip.Addr {
	address, _ := conn.RemoteAddr().(*net.TCPAddr)
	return address.AddrPort().Addr().Unmap()
}

type limited struct {
	*net.TCPListener
	env   pipeline.Env
	limit int64
	open  *atomic.Int64
}

func (l *limited) Accept() (net.Conn, error) {
	conn, err := l.accept()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// accept fails only once the listener is closed: other faults, such as a lack of descriptors, pass.
func (l *limited) accept() (*counted, error) {
	backoff := pipeline.Backoff{Max: time.Second}
	for {
		conn, err := l.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		switch l.env.Health.Report("accepting connections", err); {
		case err != nil:
			time.Sleep(backoff.Next())
		case l.open.Load() < l.limit:
			l.open.Add(1)
			return &counted{conn, sync.OnceFunc(func() { l.open.Add(-1) })}, nil
		default:
			l.env.Metrics.Counter("refused_connections").Add(1)
			l.env.Log.Warn("a connection was refused; raise max_connections", "peer", conn.RemoteAddr().String(), "limit", l.limit)
			_ = conn.Close() // nothing was written
		}
	}
}

type counted struct {
	*net.TCPConn
	release func()
}

func (c *counted) Close() error {
	c.release()
	return c.TCPConn.Close()
}
