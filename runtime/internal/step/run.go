package step

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
)

var errLeftEarly = errors.New("the filter returned before its work was done")

// drive has g work through a feed. After an error, the step that was under way is void, unless it had failed already.
// Then it keeps its reason, which is likely the cause of the trap.
func (s *Steps) drive(ctx context.Context, g Guest, b *pipeline.Batch, f feed) error {
	ctx, stop := s.watchdog.watch(ctx, s.config.Timeout)
	defer stop()
	s.run = run{batch: b, feed: f}
	err := g.RunSteps(ctx, s)
	if err == nil && s.current.kind != Done {
		err = errLeftEarly
	}
	if s.current.failed {
		s.finish()
	} else if s.current.kind != Done {
		f.void()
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
// events before the one at index i of the batch, and starts that one, if there is one.
// If the run's output has passed limit, it only finishes the current step, and returns false.
func (s *Steps) MoveTo(i int, limit int64) bool {
	events := s.run.feed.(*eventFeed)
	c := &s.current
	// Most events have only plain edits, and this saves a fifth of a fast filter's time on them.
	if plain := !c.failed && c.memory == 0 && len(s.counts.amounts) == 0; plain && i < events.to && s.run.output+c.output <= limit {
		s.run.output += c.output
		c.output = 0
	} else {
		s.finish()
	}
	if s.run.output > limit {
		return false
	}
	events.at = i
	if i < events.to {
		c.kind = Event
		c.event = events.batch.At(i)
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
