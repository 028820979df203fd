// Package listen provides the sockets of the sources that senders connect to. It holds their shared config keys, TLS,
// the default of loopback, and the limits on connections, idle time and memory.
//
// There are two kinds of sender. One that waits for an answer notices a closed connection and sends again, so
// [Requests] may refuse its connection. One that only writes does not notice, so [Streams] makes it wait instead.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
)

// Config holds the keys of everything that listens. A source embeds [Requests] or [Streams]; if it has a Check of
// its own, that must call this one.
type Config struct {
	Listen         string            `toml:"listen,required"`
	MaxConnections int               `toml:"max_connections" default:"4096" min:"1"`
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

// Listener binds the TCP port of a server that reports on the agent. It closes at once each connection past the
// limit. Its connections are outside the budget of descriptors, so that it still answers when senders have used that up.
func (c *Config) Listener(ctx context.Context, env pipeline.Env) (net.Listener, error) {
	p, err := c.bind(ctx, env)
	if err != nil {
		return nil, err
	}
	p.outsideBudget = true
	return c.secure(p), nil
}

func (c *Config) secure(l net.Listener) net.Listener {
	if c.tls == nil {
		return l
	}
	return tls.NewListener(l, c.tls)
}

// Peer returns the IP address of a connection's other end.
func Peer(conn net.Conn) netip.Addr {
	address, _ := conn.RemoteAddr().(*net.TCPAddr)
	return address.AddrPort().Addr().Unmap()
}
