// Package client puts rows into one HBase table.
//
// It speaks HBase's RPC with gohbase's message types. gohbase's own client has no batch call, retries out of sight
// so that no cause reaches the caller, and logs row keys. Nothing here logs, or works between calls.
package client

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Config says where rows go.
type Config struct {
	// ZooKeeper holds the host:port of each server of the quorum, and Znode HBase's root in it.
	ZooKeeper []string
	Znode     string
	User      string
	// Table has a namespace only if that is not "default".
	Table, Family string
}

// Client is safe for concurrent use. It keeps at most one connection to a region server per concurrent Put.
type Client struct {
	config Config

	mu      sync.Mutex
	regions layout // nil when it must be looked up
	idle    map[string][]*conn
	silent  map[string]time.Time // when each server last failed to answer, unless it has answered since
}

// New returns a client, which connects when it is first used.
func New(config Config) *Client {
	return &Client{config: config, idle: map[string][]*conn{}, silent: map[string]time.Time{}}
}

// Close closes the connections. No Put may be running.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closeIdle()
}

// forget makes the next Put start afresh from ZooKeeper.
func (c *Client) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.regions = nil
	_ = c.closeIdle() // nothing was left unanswered on them
}

func (c *Client) closeIdle() error {
	var errs []error
	for _, conns := range c.idle {
		for _, conn := range conns {
			errs = append(errs, conn.socket.Close())
		}
	}
	clear(c.idle)
	return errors.Join(errs...)
}

// layout returns the table's regions, and whether they were remembered from an earlier call.
func (c *Client) layout(ctx context.Context) (regions layout, remembered bool, err error) {
	c.mu.Lock()
	regions = c.regions
	c.mu.Unlock()
	if regions != nil {
		return regions, true, nil
	}
	if regions, err = c.lookUp(ctx); err != nil {
		return nil, false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.regions = regions
	return regions, false, nil
}

// borrow returns a connection for the caller alone, who closes it or gives it back.
func (c *Client) borrow(ctx context.Context, server string) (*conn, error) {
	c.mu.Lock()
	if idle := c.idle[server]; len(idle) > 0 {
		defer c.mu.Unlock()
		c.idle[server] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	c.mu.Unlock()
	return dial(ctx, server, c.config.User)
}

func (c *Client) giveBack(server string, conn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle[server] = append(c.idle[server], conn)
}
