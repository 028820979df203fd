package step

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
)

// Tick gives g one step of the kind [Tick], whose events are added to b. If the step fails, the error is a [FailedTick].
func (s *Steps) Tick(ctx context.Context, g Guest, b *pipeline.Batch, last bool) error {
	tick := &tickFeed{batch: b, last: last}
	if err := s.drive(ctx, g, b, tick); err != nil {
		return err
	}
	return tick.err
}

// A FailedTick is the reason for which a tick failed. Unlike a trap, it leaves the instance fit for use.
type FailedTick string

func (f FailedTick) Error() string { return "the tick failed: " + pipeline.Private(string(f)) }

// IsLast reports whether the current step is the last tick before a planned stop or a replacement of the filter.
func (s *Steps) IsLast() bool {
	tick, ok := s.run.feed.(*tickFeed)
	return ok && tick.last
}

// A tickFeed gives out one tick.
type tickFeed struct {
	batch      *pipeline.Batch
	last, over bool
	err        error
}

func (f *tickFeed) next() (Kind, pipeline.Event) {
	if f.over {
		return Done, pipeline.Event{}
	}
	return Tick, pipeline.Event{}
}

func (f *tickFeed) emit(body []byte) pipeline.Event { return f.batch.Add(body) }

func (f *tickFeed) finish(failed bool, reason string) {
	f.over = true
	if failed {
		f.err = FailedTick(reason)
	}
}

// void has nothing to do, since the agent discards the batch of a tick that returns an error.
func (f *tickFeed) void() {}
