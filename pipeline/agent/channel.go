package agent

import (
	"fmt"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// channel is an open channel, and after that what it held when it closed.
type channel struct {
	*stage.Channel
	final atomic.Pointer[pipeline.Backlog]
}

func (c *channel) backlog() pipeline.Backlog {
	if final := c.final.Load(); final != nil {
		return *final
	}
	return c.Backlog()
}

// close closes the channel, and counts what goes with it as lost, unless its sources will read that again.
func (c *channel) close(replayed bool) error {
	left := c.Backlog()
	c.final.Store(&left)
	err := c.Close(c.Channel.Channel)
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Component, err)
	}
	if c.Traits.KeptOnClose && !c.Traits.Shared {
		kept := c.Backlog()
		c.final.Store(&kept)
		left = kept
	}
	switch {
	case left.Events == 0 || c.Traits.Shared:
	case c.Traits.KeptOnClose:
		c.Env.Log.Info("events stay queued for the next run", "events", left.Events)
	case replayed:
		c.Env.Log.Info("undelivered events will be read again in the next run", "events", left.Events)
	default:
		c.final.Store(&pipeline.Backlog{Lost: left.Lost + int64(left.Events)})
		return fmt.Errorf("%s: %d undelivered events were lost; a file channel would have kept them", c.Component, left.Events)
	}
	return err
}
