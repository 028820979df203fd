package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/colinmarc/hdfs/v2"
)

// cluster is one client of HDFS, and so one holder of leases. Once a call's context has ended it is of no more use.
type cluster struct {
	settings
	log             *slog.Logger
	pipelineRetries *atomic.Int64

	client      *hdfs.Client
	connections connections
	timeouts    timeouts
	calls       sync.WaitGroup
	// addingBlock is held while a file gets a block, because the client then stores its encryption key unguarded.
	addingBlock sync.Mutex
}

func (c *cluster) connect(ctx context.Context) error {
	c.connections = newConnections()
	c.timeouts = timeoutsWithin(ctx, len(c.options.Addresses))
	c.options.NamenodeDialFunc = c.connections.dialer(c.timeouts.namenode)
	c.options.DatanodeDialFunc = c.connections.dialer(c.timeouts.pipeline)
	c.options.NamenodeReadTimeout = c.timeouts.namenode
	c.options.NamenodeWriteTimeout = c.timeouts.namenode
	defaults, err := ask(ctx, c, func() (defaults hdfs.ServerDefaults, err error) {
		if c.login != nil {
			if c.options.KerberosClient, err = c.login.start(); err != nil {
				return defaults, err
			}
		}
		if c.client, err = hdfs.NewClient(c.options); err != nil {
			return defaults, err
		}
		// The client passes over a standby by itself, but over a namenode that hangs only in its next call.
		for range c.options.Addresses {
			var again error
			if defaults, again = c.client.ServerDefaults(); again == nil {
				return defaults, nil
			}
			err = cmp.Or(err, again)
		}
		return defaults, err
	})
	if err != nil {
		// This is all that the client makes of a namenode's refusal of a plain connection.
		if c.login == nil && err.Error() == "unexpected sequence number" {
			err = fmt.Errorf("the namenode hung up (%w); if it uses Kerberos, add the table kerberos", err)
		}
		return fmt.Errorf("connect to %s: %w", strings.Join(c.options.Addresses, ", "), err)
	}
	c.replication = cmp.Or(c.replication, defaults.Replication)
	c.blockSize = cmp.Or(c.blockSize, defaults.BlockSize)
	return nil
}

// close stops the renewal of leases and tickets. It does not wait for a call that is stuck at the KDC or in DNS.
func (c *cluster) close() {
	c.connections.cut()
	go func() {
		c.calls.Wait()
		if c.client != nil {
			_ = c.client.Close() // its connection is cut already
		}
		if c.options.KerberosClient != nil {
			c.options.KerberosClient.Destroy()
		}
	}()
}

// ask runs work, which uses the client. If ctx ends first, it cuts the connections and returns at once.
func ask[T any](ctx context.Context, c *cluster, work func() (T, error)) (none T, _ error) {
	var answer T
	done := make(chan error, 1)
	c.calls.Go(func() {
		var err error
		answer, err = work()
		done <- err
	})
	select {
	case err := <-done:
		return answer, explain(err)
	case <-ctx.Done():
		c.connections.cut()
		return none, fmt.Errorf("no answer from HDFS: %w", ctx.Err())
	}
}

// call is ask for work that has no result.
func (c *cluster) call(ctx context.Context, work func() error) error {
	_, err := ask(ctx, c, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

// explain adds the namenode's own words, which the client leaves out, without their stack trace.
func explain(err error) error {
	var remote hdfs.Error
	if !errors.As(err, &remote) {
		return err
	}
	reason, _, _ := strings.Cut(remote.Message(), "\n")
	return fmt.Errorf("%w: %s", err, reason)
}
