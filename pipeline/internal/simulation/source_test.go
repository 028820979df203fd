package simulation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// readTime is how long a source takes to read a batch, and pollInterval how long it waits when there is none.
const (
	readTime     = 5 * time.Millisecond
	pollInterval = 100 * time.Millisecond
)

// source is what the fake sources share.
type source struct {
	fake
	Feed string `toml:"feed"`
}

// poll calls read until ctx ends or a fault strikes.
func (s *source) poll(ctx context.Context, read func() (busy bool, err error)) error {
	return pipeline.Poll(ctx, s.env, pollInterval, func() (bool, error) {
		if err := s.fault().strike(); err != nil {
			return false, err
		}
		time.Sleep(readTime)
		return read()
	})
}

// batch returns a batch of a stream's next events, and their records. The caller holds mu.
func (s *source) batch(stream string, from, count int) (b *pipeline.Batch, events []*event) {
	b = pipeline.NewBatch()
	for number := from; number < from+count; number++ {
		e := s.event(eventName(stream, number))
		e.stream = stream
		e.number = number
		e.sends++
		e.firstConfig = min(e.firstConfig, s.lastOwnConfig())
		events = append(events, e)
		b.Add([]byte(e.name))
	}
	return b, events
}

// lastOwnConfig returns the latest config that has this source. Once it is renamed, it keeps the routes of that
// config for what it still sends. The caller holds mu.
func (s *source) lastOwnConfig() int {
	for i := len(s.configs) - 1; i > 0; i-- {
		if c, _ := s.configs[i].sourceOf(s.Feed); c.name == s.env.Name {
			return i
		}
	}
	return 0
}

// sent notes what the agent has promised by the end of a call that was given events.
func (s *source) sent(events []*event, p promise) {
	s.record(func() {
		for _, e := range events {
			e.lastConfig = len(s.configs) - 1
			e.promise = p
		}
	})
}

// cursor reads events that cannot be read again, as one stream.
type cursor struct {
	source *source
	stream string
	next   int
}

func (s *source) newCursor() *cursor {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.feed(s.Feed)
	f.streams++
	return &cursor{source: s, stream: fmt.Sprint(s.Feed, "_stream", f.streams-1)}
}

// read returns no events if none wait.
func (c *cursor) read(limit pipeline.Size) (b *pipeline.Batch, events []*event) {
	c.source.record(func() {
		f := c.source.feed(c.source.Feed)
		count := min(f.unread, limit.Events)
		b, events = c.source.batch(c.stream, c.next, count)
		f.unread -= count
		c.next += count
	})
	return b, events
}

// sendingSource is like stdin.
type sendingSource struct{ source }

func (s *sendingSource) Run(ctx context.Context, in pipeline.Intake) error {
	defer s.begin(true)()
	c := s.newCursor()
	return s.poll(ctx, func() (bool, error) {
		b, events := c.read(in.BatchSize())
		if len(events) == 0 {
			return false, nil
		}
		err := in.Send(b)
		s.sent(events, accepted)
		return true, err
	})
}

// submittingSource is like an HTTP server with two clients, which send nothing twice.
type submittingSource struct{ source }

func (*submittingSource) Traits() pipeline.SourceTraits {
	return pipeline.SourceTraits{Recovery: pipeline.Resent}
}

func (s *submittingSource) Run(ctx context.Context, in pipeline.Intake) error {
	defer s.begin(true)()
	var requests sync.WaitGroup
	defer requests.Wait()
	idle := make(chan *cursor, 2)
	idle <- s.newCursor()
	idle <- s.newCursor()
	return s.poll(ctx, func() (bool, error) {
		client := <-idle
		b, events := client.read(in.BatchSize())
		requests.Go(func() {
			if len(events) > 0 {
				s.submit(ctx, in, b, events)
			}
			idle <- client
		})
		return len(events) > 0, nil
	})
}

func (s *submittingSource) submit(ctx context.Context, in pipeline.Intake, b *pipeline.Batch, events []*event) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	err := in.Submit(ctx, b)
	switch {
	case errors.Is(err, pipeline.ErrFull), errors.Is(err, pipeline.ErrTooLarge):
		s.sent(events, refused)
	case err != nil:
		s.sent(events, unpromised)
	case s.ackOf(s.Feed) == "committed":
		s.sent(events, accepted)
	default:
		s.sent(events, safe)
	}
}

// ackOf returns the key ack of a feed's source.
func (w *world) ackOf(feed string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.firstSourceOf(feed).ack
}

// firstSourceOf is for the kind and the ack of a feed's source, which no edit changes. The caller holds mu.
func (w *world) firstSourceOf(feed string) sourceConfig {
	for _, t := range w.configs {
		if s, found := t.sourceOf(feed); found {
			return s
		}
	}
	return sourceConfig{}
}
