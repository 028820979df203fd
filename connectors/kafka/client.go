package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

const (
	// maxCalls bounds the calls, and so the connections, that a client has to one broker at a time.
	maxCalls = 8
	// pingInterval is how often a broker must show that it lives, while it holds a request.
	pingInterval = time.Second
)

var (
	errSilent   = errors.New("it does not answer")
	errNoBroker = errors.New("no broker can be used")
)

// client makes calls to the brokers of a cluster. Each call has a connection to itself, so none waits for a
// silent broker that it does not need. It is safe for concurrent use.
type client struct {
	config *sarama.Config
	seeds  []string
	// timeout is how long a broker may say nothing.
	timeout time.Duration
	// creates lets the brokers create a topic that is asked for, if they are set up to.
	creates   bool
	isolation sarama.IsolationLevel

	life       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu    sync.Mutex
	peers map[string]*peer // by address
	// known holds the addresses to ask about the cluster. The first answered last.
	known        []string
	coordinators map[string]string // by group
}

// peer is what a client has of one broker. The client's lock guards it.
type peer struct {
	calls chan struct{}
	idle  []*connection
	// silent is set from a timeout until the broker is heard again. Calls fail at once meanwhile.
	silent error
}

// newClient returns a client that connects when it is first used.
func (c *cluster) newClient(timeout time.Duration) *client {
	life, stop := context.WithCancel(context.Background())
	return &client{
		config: c.saramaConfig(), seeds: c.Brokers, timeout: timeout, life: life, stop: stop,
		peers: map[string]*peer{}, known: slices.Clone(c.Brokers), coordinators: map[string]string{},
	}
}

// close must follow the last call.
func (c *client) close() {
	c.stop()
	c.background.Wait()
	for _, p := range c.peers {
		c.closeIdle(p)
	}
}

// call runs ask, which makes one request that a broker answers at once, and that does no harm if it is repeated.
func (c *client) call(ctx context.Context, addr string, ask func(*sarama.Broker) error) error {
	return c.callHeld(ctx, addr, 0, ask)
}

// callHeld is call for a request that a broker may rightly hold for a while. Other requests show meanwhile whether
// the broker lives.
func (c *client) callHeld(ctx context.Context, addr string, hold time.Duration, ask func(*sarama.Broker) error) error {
	p := c.peer(addr)
	select {
	case p.calls <- struct{}{}:
		defer func() { <-p.calls }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := c.silence(p); err != nil {
		return err
	}
	timeout := c.timeoutFor(ctx)
	if hold > pingInterval {
		var stop func()
		ctx, stop = c.whileAlive(ctx, addr, timeout)
		defer stop()
	}
	err := c.exchange(ctx, addr, timeout+hold, ask)
	if errors.Is(err, errSilent) {
		c.markSilent(addr, err)
	}
	return err
}

// timeoutFor leaves time before ctx's deadline to turn to another broker.
func (c *client) timeoutFor(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(c.timeout, max(time.Until(deadline)/2, time.Second))
	}
	return c.timeout
}

// exchange runs ask on an idle connection or a new one. A broker closes idle connections, so a failure of one is
// tried again.
func (c *client) exchange(ctx context.Context, addr string, timeout time.Duration, ask func(*sarama.Broker) error) error {
	p := c.peer(addr)
	if conn := c.takeIdle(p); conn != nil {
		err := c.use(ctx, p, conn, timeout, ask)
		if err == nil || ctx.Err() != nil || errors.Is(err, errSilent) {
			return err
		}
	}
	conn, err := dial(addr, *c.config, timeout)
	if err != nil {
		return err
	}
	return c.use(ctx, p, conn, timeout, ask)
}

func (c *client) use(ctx context.Context, p *peer, conn *connection, timeout time.Duration, ask func(*sarama.Broker) error) error {
	conn.timeout.Store(int64(timeout))
	untie := context.AfterFunc(ctx, conn.close)
	err := ask(conn.broker)
	if untie() && err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.idle = append(p.idle, conn)
		return nil
	}
	conn.close() // a late answer must not be taken for the next one
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case conn.timedOut.Load():
		return fmt.Errorf("%w within %v", errSilent, timeout.Round(100*time.Millisecond))
	}
	return err
}

func (c *client) ping(ctx context.Context, addr string, timeout time.Duration) error {
	return c.exchange(ctx, addr, timeout, func(b *sarama.Broker) error {
		_, err := b.ApiVersions(new(sarama.ApiVersionsRequest))
		return err
	})
}

// whileAlive returns a context that also ends when the broker falls silent.
func (c *client) whileAlive(ctx context.Context, addr string, timeout time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var pinging sync.WaitGroup
	pinging.Go(func() {
		every(ctx, pingInterval, func() {
			if err := c.ping(ctx, addr, timeout); errors.Is(err, errSilent) {
				cancel(err)
			}
		})
	})
	return ctx, func() {
		cancel(nil)
		pinging.Wait()
	}
}

// markSilent refuses calls to a broker until a ping ends in anything but silence.
func (c *client) markSilent(addr string, cause error) {
	p := c.peer(addr)
	c.closeIdle(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.silent != nil {
		return
	}
	p.silent = cause
	c.background.Go(func() {
		for err := cause; errors.Is(err, errSilent); {
			err = c.ping(c.life, addr, c.timeout)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		p.silent = nil
	})
}

func (c *client) silence(p *peer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return p.silent
}

func (c *client) peer(addr string) *peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.peers[addr] == nil {
		c.peers[addr] = &peer{calls: make(chan struct{}, maxCalls)}
	}
	return c.peers[addr]
}

func (c *client) takeIdle(p *peer) *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	conn := p.idle[last]
	p.idle = p.idle[:last]
	return conn
}

func (c *client) closeIdle(p *peer) {
	for conn := c.takeIdle(p); conn != nil; conn = c.takeIdle(p) {
		conn.close()
	}
}
