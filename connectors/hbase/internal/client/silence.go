package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

const (
	// A server that has been silent is left alone for silencePause, and must then answer within pingTimeout. So it costs
	// the rows of other servers one whole timeout, and little after that.
	silencePause = 3 * time.Second
	pingTimeout  = 2 * time.Second
)

var errStillSilent = fmt.Errorf("no answer: %w", context.DeadlineExceeded)

// call is exchange, but gives up quickly on a server that was silent the last time.
func (c *Client) call(ctx context.Context, server, method string, request, response proto.Message) error {
	c.mu.Lock()
	since, wasSilent := c.silent[server]
	c.mu.Unlock()
	if wasSilent && time.Since(since) < silencePause {
		return errStillSilent
	}
	var err error
	if wasSilent {
		err = c.ping(ctx, server)
	}
	if err == nil {
		err = c.exchange(ctx, server, method, request, response)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, context.DeadlineExceeded) {
		c.silent[server] = time.Now()
	} else {
		delete(c.silent, server)
	}
	return err
}

func (c *Client) ping(ctx context.Context, server string) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return c.exchange(ctx, server, "Multi", new(pb.MultiRequest), new(pb.MultiResponse))
}
