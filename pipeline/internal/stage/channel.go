package stage

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

const removedReason = "a reload removed or replaced this channel before the event got through it"

// Channel is a running channel.
type Channel struct {
	*Stage
	transaction.Channel
	// Writers counts those that may still put. A channel that a reload removed stays open until there are none.
	Writers atomic.Int32
	// Failing is set while a commit is being tried again.
	Failing atomic.Bool
	// Refuse makes puts stop waiting and trying: what one cannot store is rejected.
	Refuse context.CancelFunc

	accepting context.Context
	drainers  atomic.Int32
	traits    atomic.Pointer[transaction.ChannelTraits]

	// Groups counts the sink groups that drain it, and FailingGroups those in which every sink is failing.
	Groups, FailingGroups atomic.Int32
}

// SinksFailing reports whether events wait in the channel because no sink can take them.
func (c *Channel) SinksFailing() bool {
	failing := c.FailingGroups.Load()
	return failing > 0 && failing >= c.Groups.Load() && c.Backlog().Events > 0
}

// Drain waits until the channel is empty.
func (c *Channel) Drain(ctx context.Context) error {
	c.drainers.Add(1)
	defer c.drainers.Add(-1)
	return c.Channel.Drain(ctx)
}

// Draining reports whether someone is waiting in [Channel.Drain].
func (c *Channel) Draining() bool { return c.drainers.Load() > 0 }

// NewChannel wraps a channel that is open.
func NewChannel(s *Stage, open transaction.Channel) *Channel {
	c := &Channel{Stage: s, Channel: open}
	c.accepting, c.Refuse = context.WithCancel(context.Background())
	c.SetTraits(open.Traits())
	c.Declare("failed_puts")
	return c
}

// Traits returns the channel's traits under the latest config.
func (c *Channel) Traits() transaction.ChannelTraits { return *c.traits.Load() }

// SetTraits notes that the channel was resized.
func (c *Channel) SetTraits(traits transaction.ChannelTraits) { c.traits.Store(&traits) }

// Removed returns the failure of an event that a removed channel held, or did not take.
func Removed(e pipeline.Event, index int) pipeline.Failure {
	return pipeline.Failure{Event: e, Reason: removedReason, Index: index}
}

// retry tries until ctx ends, which is an error, or the channel refuses.
func (c *Channel) retry(ctx context.Context, activity string, attempt func(context.Context) error) (refused bool, err error) {
	trying, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.accepting, cancel)()
	err = Retry(trying, c.Env.Health, activity, func() error { return attempt(trying) })
	if err != nil && ctx.Err() == nil {
		return true, nil
	}
	return false, err
}

// spiller is a channel that keeps events in memory or on disk.
type spiller interface {
	ReserveOnDisk(ctx context.Context, size pipeline.Size) (transaction.Reservation, error)
}

// AwaitRoom waits for a reservation, trying until ctx ends. awaited says that a sender waits for the put to be safe.
func (c *Channel) AwaitRoom(ctx context.Context, size pipeline.Size, awaited bool) (room transaction.Reservation, err error) {
	reserve := c.Reserve
	if spills, ok := c.Channel.(spiller); ok && awaited && c.SinksFailing() {
		reserve = spills.ReserveOnDisk
	}
	refused, err := c.retry(ctx, "making room", func(ctx context.Context) error {
		room, err = reserve(ctx, size)
		return err
	})
	if refused {
		return noRoom{}, nil
	}
	return room, err
}

type noRoom struct{}

func (noRoom) Commit(context.Context, transaction.Put) error { return pipeline.ErrFull }
func (noRoom) Rollback()                                     {}

// Store is like [Channel.Try], but tries until ctx ends.
func (c *Channel) Store(ctx context.Context, room transaction.Reservation, put transaction.Put) (rejected []pipeline.Failure, err error) {
	refused, err := c.retry(ctx, "storing events", func(ctx context.Context) error {
		rejected, err = c.Try(ctx, room, put)
		c.Failing.Store(err != nil)
		return err
	})
	if !refused {
		return rejected, err
	}
	for _, b := range put.Batches {
		for e := range b.All() {
			rejected = append(rejected, Removed(e, len(rejected)))
		}
	}
	if rejected == nil && put.Safe != nil {
		put.Safe()
	}
	return rejected, nil
}

// Try commits a put and counts its events. If it returns any that the channel rejected, Safe was not called.
func (c *Channel) Try(ctx context.Context, room transaction.Reservation, put transaction.Put) (rejected []pipeline.Failure, err error) {
	err = room.Commit(ctx, put)
	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if err != nil && (!partial || len(outcomes.Pending) > 0) {
		c.Count("failed_puts", 1)
		return nil, err
	}
	events := 0
	for _, b := range put.Batches {
		for i := 0; partial && i < b.Len(); i++ {
			if reason, ok := outcomes.Rejected[events+i]; ok {
				rejected = append(rejected, pipeline.Failure{Event: b.At(i), Reason: reason, Index: events + i})
			}
		}
		events += b.Len()
		c.Tap.Show(b)
	}
	c.In.Add(int64(events - len(rejected)))
	return rejected, nil
}
