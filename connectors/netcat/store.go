package netcat

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

// stopGrace is how long after a stop lines still get replies. After that, the session stops waiting for lines to become
// safe and reads the remaining ones, since their sender may never send them again.
const stopGrace = 2 * time.Second

// deadlines holds the two stages of a stop.
type deadlines struct {
	// stop ends when the source is stopping.
	stop context.Context
	// replies ends stopGrace later.
	replies context.Context
}

func newDeadlines(stop context.Context) (_ deadlines, release func()) {
	replies, cancel := context.WithCancel(context.WithoutCancel(stop))
	context.AfterFunc(stop, func() { time.AfterFunc(stopGrace, cancel) })
	return deadlines{stop, replies}, cancel
}

// store sends the current batch to the pipeline, and queues the replies to its lines.
func (s *session) store() {
	b := s.batch
	if b == nil {
		return
	}
	defer func() {
		s.batch = nil
		s.pending = s.pending[:0]
		s.lineOf = s.lineOf[:0]
		s.stream.Unfinished.Sent()
	}()
	if !s.replying {
		listen.Send(s.in, b)
		return
	}
	defer b.Release()
	failures := b.Failures()
	for _, failure := range failures {
		s.reject(failure.Event, failure.Reason, s.lineOf[failure.Index])
	}
	for _, failure := range slices.Backward(failures) {
		s.lineOf = slices.Delete(s.lineOf, failure.Index, failure.Index+1)
	}

	answered := s.pending
	if known := s.submit(b, 0, b.Len()); known < b.Len() {
		answered = s.pending[:s.lineOf[known]]
	}
	for _, r := range answered {
		s.queuedReplies.add(r)
	}
}

// submit stores the events of b from index from up to to, and returns the index after the last one whose outcome is
// known. It never drops an event: it waits while a channel is full, and at a stop it queues the rest without waiting.
// Those may or may not be delivered, so they get no reply, and neither does any later line.
func (s *session) submit(b *pipeline.Batch, from, to int) (known int) {
	if from == to {
		return to
	}
	part := func() *pipeline.Batch {
		part := pipeline.NewBatch()
		part.Append(b, from, to)
		return part
	}
	if !s.replying {
		listen.Send(s.in, part())
		return from
	}

	backoff := pipeline.Backoff{Min: 20 * time.Millisecond, Max: time.Second}
	err := s.in.Submit(s.deadlines.replies, part())
	for errors.Is(err, pipeline.ErrFull) && backoff.Wait(s.deadlines.stop) == nil {
		err = s.in.Submit(s.deadlines.replies, part())
	}
	switch {
	case err == nil:
		return to
	case errors.Is(err, pipeline.ErrTooLarge) && to-from == 1:
		s.reject(b.At(from), "the line is larger than a channel can ever hold", s.lineOf[from])
		return to
	case errors.Is(err, pipeline.ErrTooLarge):
		middle := (from + to) / 2
		first := s.submit(b, from, middle)
		second := s.submit(b, middle, to)
		if first < middle {
			return first
		}
		return second
	case errors.Is(err, pipeline.ErrFull):
		listen.Send(s.in, part())
	}
	s.replying = false
	return from
}

// reject dead-letters a copy of an event that is too long.
func (s *session) reject(e pipeline.Event, reason string, line int) {
	b := pipeline.NewBatch()
	b.AddCopy(e).Fail(reason)
	listen.Send(s.in, b)
	s.pending[line] = s.tooLong()
}
