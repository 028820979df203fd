package stage

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
)

// Channel is a running channel.
type Channel struct {
	*Stage
	pipeline.Channel
	Traits pipeline.ChannelTraits
	// Failing is set while a commit is being tried again.
	Failing atomic.Bool
}

// Store is like [Channel.Try], but tries until ctx ends.
func (c *Channel) Store(ctx context.Context, room pipeline.Reservation, put pipeline.Put) (rejected []pipeline.Failure, err error) {
	err = Persist(ctx, c.Env.Health, "storing events", func() error {
		rejected, err = c.Try(ctx, room, put)
		c.Failing.Store(err != nil)
		return err
	})
	return rejected, err
}

// Try commits a put and counts its events. If it returns any that the channel rejected, Safe was not called.
func (c *Channel) Try(ctx context.Context, room pipeline.Reservation, put pipeline.Put) (rejected []pipeline.Failure, err error) {
	err = room.Commit(ctx, put)
	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if err != nil && (!partial || len(outcomes.Pending) > 0) {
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
	}
	c.In.Add(int64(events - len(rejected)))
	return rejected, nil
}

// Room waits for a reservation, trying until ctx ends.
func (c *Channel) Room(ctx context.Context, size pipeline.Size) (room pipeline.Reservation, err error) {
	err = Persist(ctx, c.Env.Health, "making room", func() error {
		room, err = c.Reserve(ctx, size)
		return err
	})
	return room, err
}
