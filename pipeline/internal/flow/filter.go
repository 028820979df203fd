package flow

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Filter is an interceptor or a selector in one flow.
type Filter struct {
	*stage.Stage
	Interceptor pipeline.Interceptor

	filter       batches.Filter
	channel      string // whose copy it works on; empty for the source's own
	dropUnrouted bool
	interval     time.Duration // between ticks
	keeper       state.Keeper  // nil unless the agent keeps its state
	// A filter that keeps state has order, which keeps live batches in order, and calls, which admits one at a time.
	order *sequencer
	calls *semaphore.Weighted
	// It also has losses, its counter of lost state. The agent has heard of notedLosses.
	losses      *atomic.Int64
	notedLosses atomic.Int64

	current context.Context // ends when a reload retires the filter, or at the shutdown deadline
	retire  context.CancelFunc
	since   uint64 // the flow's admitted jobs, when the filter came
	ticking sync.WaitGroup
	// firstJob is the number of the first job that passes order.
	firstJob uint64
}

func openFilter(ctx, shutdownExpired context.Context, c *config.Step, st *stage.Stage) (*Filter, error) {
	value, err := st.Start(ctx)
	if err != nil {
		return nil, err
	}
	s := &Filter{Stage: st, Interceptor: value.(pipeline.Interceptor), channel: c.Channel, dropUnrouted: c.DropUnrouted}
	s.filter = batches.Filter{Name: st.Label(), Interceptor: s.Interceptor, When: c.When}
	s.interval = config.TickInterval(value)
	s.current, s.retire = context.WithCancel(shutdownExpired)
	s.Declare("busy_nanoseconds")
	if state.IsKeeper(value) {
		s.keeper = value.(state.Keeper)
	}
	if config.KeepsState(value) || s.keeper != nil {
		s.order = newSequencer()
		s.calls = semaphore.NewWeighted(1)
		s.losses = s.Env.Metrics.Counter(stateLosses)
		s.notedLosses.Store(s.losses.Load())
	}
	return s, nil
}

// outdated reports whether the filter says that a file which it has read since its start has changed.
func (s *Filter) outdated() bool {
	reader, ok := s.Interceptor.(interface{ Outdated() bool })
	return ok && reader.Outdated()
}

// succeed lets a filter learn from the one that it replaces, if there is one.
func (s *Filter) succeed(old *Filter) {
	if successor, ok := s.Interceptor.(interface{ Succeed(pipeline.Interceptor) }); ok && old != nil {
		successor.Succeed(old.Interceptor)
	}
}

// begin makes the flow's next job the filter's first. The caller holds the flow's lock.
func (s *Filter) begin(f *Flow) {
	s.since = f.admitted
	if former := find(f.Filters(), s.Label()); isKeeper(s) && former != nil && isKeeper(former) {
		s.order = former.order // they share the state, so the jobs in flight go first
		s.firstJob = former.firstJob
	} else if s.order != nil {
		s.order.next = f.jobs
		s.firstJob = f.jobs
	}
	if s.interval > 0 {
		s.ticking.Go(func() { f.keepTicking(s) })
	}
	s.Env.Health.Clear()
}

func closeFilters(filters []*Filter) (err error) {
	for _, s := range filters {
		s.retire()
		s.ticking.Wait()
		err = errors.Join(err, s.Close(s.Interceptor))
	}
	return err
}

// find returns the filter with this label, or nil.
func find(filters []*Filter, label string) *Filter {
	for _, s := range filters {
		if s.Label() == label {
			return s
		}
	}
	return nil
}

// call calls into the filter, and counts the time that takes.
func (s *Filter) call(ctx context.Context, do func() error) error {
	if s.calls != nil {
		if err := s.calls.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.calls.Release(1)
	}
	start := time.Now()
	defer func() { s.Count("busy_nanoseconds", int(time.Since(start))) }()
	return s.Guard(do)
}
