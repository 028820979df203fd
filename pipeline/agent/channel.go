package agent

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// channel is an open channel, and after that what it held when it closed.
type channel struct {
	*stage.Channel
	fingerprint   string
	irreplaceable atomic.Bool // it may hold events that no source will read again
	final         atomic.Pointer[pipeline.Backlog]
}

func (r *running) openChannel(ctx context.Context, c *config.Channel) (*channel, error) {
	st := r.newStage(&c.Component)
	value, err := st.Start(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	open := &channel{Channel: stage.NewChannel(st, value.(pipeline.Channel)), fingerprint: c.Fingerprint}
	if !c.Traits.Shared {
		st.Opening.Store(int64(open.Backlog().Events))
	}
	return open, nil
}

func (c *channel) backlog() pipeline.Backlog {
	if final := c.final.Load(); final != nil {
		return *final
	}
	return c.Backlog()
}

// settle fixes what backlog returns. It publishes a copy, since readers take no lock.
func (c *channel) settle(left pipeline.Backlog) { c.final.Store(&left) }

// close closes the channel, and counts what goes with it as lost, unless its sources will read that again.
func (c *channel) close() error {
	traits, left := c.Traits(), c.Backlog()
	c.settle(left)
	err := c.Close(c.Channel.Channel)
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Component, err)
	}
	if traits.KeptOnClose && !traits.Shared {
		left = c.Backlog()
		c.settle(left)
	}
	switch {
	case left.Events == 0 || traits.Shared:
	case traits.KeptOnClose:
		c.Env.Log.Info("events stay queued for the next run", "events", left.Events)
	case !c.irreplaceable.Load():
		c.Env.Log.Info("undelivered events will be read again in the next run", "events", left.Events)
	default:
		c.settle(pipeline.Backlog{Lost: left.Lost + int64(left.Events)})
		return fmt.Errorf("%s: %d undelivered events were lost; a file channel would have kept them", c.Component, left.Events)
	}
	return err
}
