package step

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
)

var errLeftEarly = errors.New("the filter returned before its work was done")

// drive has g work through a feed. After an error, the step that was under way is void.
func (s *Steps) drive(ctx context.Context, g Guest, b *pipeline.Batch, f feed) error {
	ctx, stop := s.watchdog.watch(ctx, s.config.Timeout)
	defer stop()
	s.run = run{batch: b, feed: f}
	err := g.RunSteps(ctx, s)
	if err == nil {
		err = s.run.err
	}
	if s.current.kind != Done {
		f.void()
		if err == nil {
			err = errLeftEarly
		}
	}
	s.counts.clear()
	s.current = current{}
	s.run.batch = nil
	s.run.feed = nil
	return err
}

// Process has g handle the events of b from index from up to to, for a filter with no host-kept state. It returns how
// many g finished, even with an error, and leaves the others untouched. It stops early if the batch grows too large.
func (s *Steps) Process(ctx context.Context, g Guest, b *pipeline.Batch, from, to int) (finished int, err error) {
	events := &eventFeed{host: s.config.Host, batch: b, from: from, at: from, to: to}
	err = s.drive(ctx, g, b, events)
	if err == nil && events.at == from {
		return 0, errLeftEarly
	}
	return events.at - from, err
}

// MoveTo is [Steps.Next] for a guest that leaves events alone without saying so, within [Steps.Process]. It finishes the
// events before the one at index i of the batch, and starts that one, if there is one. It reports whether the run may go on.
func (s *Steps) MoveTo(i int) bool {
	if !s.finish() {
		return false
	}
	events := s.run.feed.(*eventFeed)
	events.at = i
	if i < events.to {
		s.current.kind = Event
		s.current.event = events.batch.At(i)
	}
	return true
}

// An eventFeed gives out a range of a batch.
type eventFeed struct {
	host         Host
	batch        *pipeline.Batch
	from, at, to int
}

func (f *eventFeed) next() (Kind, pipeline.Event) {
	if f.at == f.to || f.at > f.from && f.batch.CheckGrowth(f.at) != nil {
		return Done, pipeline.Event{}
	}
	return Event, f.batch.At(f.at)
}

func (f *eventFeed) emit(body []byte) pipeline.Event { return f.batch.At(f.at).Emit(body) }

func (f *eventFeed) finish(failed bool, reason string) {
	if failed {
		f.host.Fail(f.batch.At(f.at), reason)
	}
	f.at++
}

func (f *eventFeed) void() { f.batch.At(f.at).Restore() }

// Tick gives g one step of the kind [Tick], whose events are added to b. If the step fails, its reason is the error.
func (s *Steps) Tick(ctx context.Context, g Guest, b *pipeline.Batch, last bool) error {
	tick := &tickFeed{batch: b, last: last}
	if err := s.drive(ctx, g, b, tick); err != nil {
		return err
	}
	return tick.err
}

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
		f.err = errors.New("the tick failed: " + pipeline.Private(reason))
	}
}

// void has nothing to do, since the agent discards the batch of a tick that returns an error.
func (f *tickFeed) void() {}
