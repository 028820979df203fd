// Package zookeeper looks things up in ZooKeeper.
package zookeeper

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"time"

	"github.com/go-zookeeper/zk"
)

// Ask runs work in a session with one server, all within timeout. It dials for the library, which would hide the
// cause of a failure, and would give up on a whole quorum if one name did not resolve.
func Ask(ctx context.Context, server string, timeout time.Duration, work func(*zk.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	session, _, err := zk.Connect([]string{socket.RemoteAddr().String()}, timeout,
		zk.WithDialer(func(string, string, time.Duration) (net.Conn, error) { return socket, nil }),
		zk.WithLogger(log.New(io.Discard, "", 0)), zk.WithMaxBufferSize(1<<20))
	if err != nil {
		return err
	}
	// Close waits for up to a second on a server that is gone, so it is not waited for.
	stop := context.AfterFunc(ctx, session.Close)
	err = work(session)
	switch {
	case err == nil && stop():
		session.Close()
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("no answer: %w", ctx.Err())
	}
	return err
}
