// Package client makes requests to the brokers of a Kafka cluster, for the consumer and the producer. It holds the
// keys that say how to connect and log in, a pool of connections, and the requests for metadata and offsets.
//
// Of sarama it uses only the protocol and the logins. sarama's own client hides leader epochs, and lets one silent
// broker hold up the requests to all others.
//
// A request runs on its caller's goroutine. A [Client] owns two kinds of goroutine, which both ping a broker. One runs
// during a [Client.CallDelayed], and ends before that returns. The other runs for each broker that has fallen silent,
// until the broker answers or [Client.Close] is called. The client's one lock is never held during a request.
package client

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
	// MaxTimeout is the longest that a broker may say nothing when it owes a response.
	MaxTimeout = 10 * time.Second
	// PingInterval is how often a broker must show that it is alive, while it delays a response.
	PingInterval = time.Second
	// maxCalls bounds the calls, and so the connections, that a client has to one broker at a time.
	maxCalls = 8
)

var (
	// ErrSilent means that a broker has said nothing for the length of the timeout.
	ErrSilent = errors.New("it does not answer")
	// ErrNoBroker means that a request that any broker could answer has failed at all of them.
	ErrNoBroker = errors.New("no broker can be used")
)

// Options are the settings in which the clients of one cluster differ.
type Options struct {
	// Timeout is how long a broker may say nothing.
	Timeout time.Duration
	// CreateTopics lets the brokers create a topic whose metadata is asked for, if they are set up to.
	CreateTopics bool
	// Isolation says whether [Client.ListOffsets] counts the records of open transactions.
	Isolation sarama.IsolationLevel
}

// Request makes one request on a connection. It may be called again, so the request must be harmless to repeat.
type Request func(*sarama.Broker) error

// Client makes calls to the brokers of a cluster. Each call has a connection to itself, so none waits for a
// silent broker that it does not need. It is safe for concurrent use.
type Client struct {
	options   Options
	config    *sarama.Config
	bootstrap []string

	// ctx ends at Close, and with it the pings of silent brokers.
	ctx     context.Context
	cancel  context.CancelFunc
	pingers sync.WaitGroup

	mu    sync.Mutex
	pools map[string]*pool // by address
	// known holds the addresses of the brokers, in the order in which CallAny tries them.
	known        []string
	coordinators map[string]string // by group
}

// pool holds the connections to one broker. The client's lock guards it.
type pool struct {
	// calls has an element for each call that is under way.
	calls chan struct{}
	idle  []*connection
	// silent is set from a timeout until the broker answers again. Calls fail at once meanwhile.
	silent error
}

// New returns a client that connects when it is first used.
func New(cluster *Cluster, options Options) *Client {
	ctx, cancel := context.WithCancel(context.Background())
	return &Client{
		options:      options,
		config:       cluster.saramaConfig(),
		bootstrap:    cluster.Brokers,
		ctx:          ctx,
		cancel:       cancel,
		pools:        map[string]*pool{},
		known:        slices.Clone(cluster.Brokers),
		coordinators: map[string]string{},
	}
}

// Close must follow the last call.
func (c *Client) Close() {
	c.cancel()
	c.pingers.Wait()
	for _, p := range c.pools {
		c.closeIdle(p)
	}
}

// ErrorOf returns the error code of a response as an error, which is nil for the code that means success.
func ErrorOf(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}

// Call makes a request that a broker answers at once.
func (c *Client) Call(ctx context.Context, addr string, request Request) error {
	return c.CallDelayed(ctx, addr, 0, request)
}

// CallDelayed makes a request whose response a broker may rightly delay, such as a fetch that waits for records.
// Pings on another connection show meanwhile whether the broker is alive.
func (c *Client) CallDelayed(ctx context.Context, addr string, maxDelay time.Duration, request Request) error {
	p := c.pool(addr)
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
	if maxDelay > PingInterval {
		var stop func()
		ctx, stop = c.whileAlive(ctx, addr, timeout)
		defer stop()
	}
	err := c.roundTrip(ctx, addr, timeout+maxDelay, request)
	if errors.Is(err, ErrSilent) {
		c.markSilent(addr, err)
	}
	return err
}

// CallAny calls one broker after another, until one answers.
func (c *Client) CallAny(ctx context.Context, request Request) error {
	c.mu.Lock()
	addrs := slices.Clone(c.known)
	c.mu.Unlock()
	var first error
	for _, addr := range addrs {
		err := c.Call(ctx, addr, request)
		if err == nil {
			return nil
		}
		if first == nil {
			first = fmt.Errorf("%w: %s: %w", ErrNoBroker, addr, err)
		}
		c.moveToBack(addr)
		if ctx.Err() != nil {
			break
		}
	}
	return first
}

// moveToBack makes a broker the last that CallAny tries.
func (c *Client) moveToBack(addr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.known, addr); i >= 0 {
		c.known = append(slices.Delete(c.known, i, i+1), addr)
	}
}

// timeoutFor leaves time before ctx's deadline to turn to another broker.
func (c *Client) timeoutFor(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(c.options.Timeout, max(time.Until(deadline)/2, time.Second))
	}
	return c.options.Timeout
}

// roundTrip makes a request on an idle connection or a new one. A broker closes idle connections, so a request that
// fails on one is tried again.
func (c *Client) roundTrip(ctx context.Context, addr string, timeout time.Duration, request Request) error {
	p := c.pool(addr)
	if conn := c.takeIdle(p); conn != nil {
		err := c.use(ctx, p, conn, timeout, request)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrSilent) {
			return err
		}
	}
	conn, err := dial(addr, *c.config, timeout)
	if err != nil {
		return err
	}
	return c.use(ctx, p, conn, timeout, request)
}

// use makes a request on a connection, and then returns that to its pool or closes it.
func (c *Client) use(ctx context.Context, p *pool, conn *connection, timeout time.Duration, request Request) error {
	conn.timeout.Store(int64(timeout))
	stopWatching := context.AfterFunc(ctx, conn.close)
	err := request(conn.broker)
	stillOpen := stopWatching()
	if stillOpen && err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.idle = append(p.idle, conn)
		return nil
	}
	conn.close() // a late response must not be taken for the next one
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case conn.timedOut.Load():
		return fmt.Errorf("%w within %v", ErrSilent, timeout.Round(100*time.Millisecond))
	}
	return err
}

func (c *Client) ping(ctx context.Context, addr string, timeout time.Duration) error {
	return c.roundTrip(ctx, addr, timeout, func(b *sarama.Broker) error {
		_, err := b.ApiVersions(new(sarama.ApiVersionsRequest))
		return err
	})
}

// whileAlive returns a context that also ends when the broker falls silent.
func (c *Client) whileAlive(ctx context.Context, addr string, timeout time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var pinger sync.WaitGroup
	pinger.Go(func() {
		ticker := time.NewTicker(PingInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if err := c.ping(ctx, addr, timeout); errors.Is(err, ErrSilent) {
				cancel(err)
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		pinger.Wait()
	}
}

// markSilent refuses calls to a broker until a ping ends in anything but silence.
func (c *Client) markSilent(addr string, cause error) {
	p := c.pool(addr)
	c.closeIdle(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.silent != nil {
		return
	}
	p.silent = cause
	c.pingers.Go(func() {
		err := cause
		for errors.Is(err, ErrSilent) {
			err = c.ping(c.ctx, addr, c.options.Timeout)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		p.silent = nil
	})
}

func (c *Client) silence(p *pool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return p.silent
}

func (c *Client) pool(addr string) *pool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pools[addr] == nil {
		c.pools[addr] = &pool{calls: make(chan struct{}, maxCalls)}
	}
	return c.pools[addr]
}

func (c *Client) takeIdle(p *pool) *connection {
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

func (c *Client) closeIdle(p *pool) {
	for conn := c.takeIdle(p); conn != nil; conn = c.takeIdle(p) {
		conn.close()
	}
}
