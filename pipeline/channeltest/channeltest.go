// Package channeltest holds the suite that every [transaction.Channel] passes.
package channeltest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Contract tests a type of channel. keys returns the table of a new, empty one. Unless it is shared, its
// capacity must be from 100 to 1,000 events, and from 64 KiB to 1 MiB.
func Contract(t *testing.T, d pipeline.Definition, keys func(t *testing.T) map[string]any) {
	for _, promise := range promises {
		t.Run(promise.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			env := pipeline.NewEnv("tested", slog.New(slog.DiscardHandler))
			env.DataDir = t.TempDir()
			s := &subject{t: t, ctx: ctx, definition: d, keys: keys(t), env: env}
			s.open()
			defer s.close()
			promise.test(s)
		})
	}
}

// subject is a channel under test.
type subject struct {
	transaction.Channel
	t          *testing.T
	ctx        context.Context
	definition pipeline.Definition
	keys       map[string]any
	env        pipeline.Env
}

var (
	unlimited = pipeline.Size{Events: 1 << 20, Bytes: 1 << 30}
	ended     = func() context.Context {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		return ctx
	}()
)

func (s *subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *subject) open() {
	s.t.Helper()
	value, err := config.Standalone(s.definition, s.keys, s.env)
	s.must(err)
	if opener, ok := value.(pipeline.Opener); ok {
		s.must(opener.Open(s.ctx, s.env))
	}
	s.Channel = value.(transaction.Channel)
}

func (s *subject) close() {
	s.t.Helper()
	if closer, ok := s.Channel.(io.Closer); ok {
		s.must(closer.Close())
	}
}

// numbers returns the bodies from up to to.
func numbers(from, to int) (bodies []string) {
	for i := from; i < to; i++ {
		bodies = append(bodies, fmt.Sprint(i))
	}
	return bodies
}

// tryPut stores events, and then spoils its batch, which the channel only borrowed.
func (s *subject) tryPut(wait context.Context, put transaction.Put, events []agenttest.Event) error {
	b := agenttest.Batch(events...)
	room, err := s.Reserve(wait, b.Size())
	if err != nil {
		return err
	}
	defer room.Rollback()
	put.Batches = []*pipeline.Batch{b}
	err = room.Commit(s.ctx, put)
	for e := range b.All() {
		clear(e.Body())
	}
	return err
}

func (s *subject) put(bodies ...string) {
	s.t.Helper()
	s.must(s.tryPut(s.ctx, transaction.Put{}, agenttest.Lines(bodies...)))
}

// putWatched returns how often the put has been called safe.
func (s *subject) putWatched(awaitSinks bool, bodies ...string) *atomic.Int32 {
	s.t.Helper()
	calls := new(atomic.Int32)
	s.must(s.tryPut(s.ctx, transaction.Put{Safe: func() { calls.Add(1) }, AwaitSinks: awaitSinks}, agenttest.Lines(bodies...)))
	return calls
}

// held is open takes. A channel may need several to hand out a number of events.
type held []transaction.Take

func (h held) commit() {
	for _, take := range h {
		take.Commit(nil)
	}
}

func (h held) rollback() {
	for _, take := range h {
		take.Rollback()
	}
}

func (s *subject) takeEvents(n int) (takes held, events []agenttest.Event) {
	s.t.Helper()
	for len(events) < n {
		limit := pipeline.Size{Events: n - len(events), Bytes: unlimited.Bytes}
		take, err := s.Take(s.ctx, limit)
		s.must(err)
		if got := take.Batch().Len(); got == 0 || got > limit.Events {
			s.t.Fatalf("a take of at most %d events has %d", limit.Events, got)
		}
		takes = append(takes, take)
		events = append(events, agenttest.EventsOf(take.Batch())...)
	}
	return takes, events
}

// expect takes the next events, which must have these bodies.
func (s *subject) expect(bodies ...string) held {
	s.t.Helper()
	takes, events := s.takeEvents(len(bodies))
	if got := agenttest.Bodies(events); !slices.Equal(got, bodies) {
		s.t.Fatalf("took %.20q, want %.20q", got, bodies)
	}
	return takes
}

// expectEmpty checks that a new event is the next and the last.
func (s *subject) expectEmpty() {
	s.t.Helper()
	s.put("end")
	s.expect("end").commit()
	s.must(s.Drain(s.ctx))
	if backlog := s.Backlog(); backlog.Events != 0 || backlog.Lost != 0 {
		s.t.Fatalf("the backlog of a drained channel is %+v", backlog)
	}
}
