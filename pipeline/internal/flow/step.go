package flow

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Step is an interceptor or a selector in one flow.
type Step struct {
	*stage.Stage
	Interceptor pipeline.Interceptor

	step         pipeline.Step
	dropUnrouted bool
	interval     time.Duration // between ticks
	// A sequential step has turns, which keep live batches in order, and calls, which has room for one at a time.
	turns *turnstile
	calls *semaphore.Weighted

	current context.Context // ends when the step is retired, or at the shutdown deadline
	retire  context.CancelFunc
	since   uint64 // the flow's admitted jobs, when the step came
	ticking sync.WaitGroup
}

func openStep(ctx, abort context.Context, c *config.Step, st *stage.Stage) (*Step, error) {
	value, err := st.Start(ctx)
	if err != nil {
		return nil, err
	}
	s := &Step{Stage: st, Interceptor: value.(pipeline.Interceptor), dropUnrouted: c.DropUnrouted}
	s.step = pipeline.Step{Name: st.Label(), Interceptor: s.Interceptor, When: matcher(c.When)}
	s.current, s.retire = context.WithCancel(abort)
	s.Declare("busy_nanoseconds")
	if ticker, ok := value.(pipeline.Ticker); ok {
		s.interval = ticker.TickInterval()
	}
	if Stateful(value) {
		s.turns = new(turnstile)
		s.turns.changed.L = &s.turns.mu
		s.calls = semaphore.NewWeighted(1)
	}
	return s, nil
}

// begin makes the flow's next job the step's first. The caller holds the flow's lock.
func (s *Step) begin(f *Flow) {
	if s.since = f.admitted; s.turns != nil {
		s.turns.next = f.jobs
	}
	if s.interval > 0 {
		s.ticking.Go(func() { f.keepTicking(s) })
	}
	s.Env.Health.Clear()
}

func closeSteps(steps []*Step) (err error) {
	for _, s := range steps {
		s.retire()
		s.ticking.Wait()
		err = errors.Join(err, s.Close(s.Interceptor))
	}
	return err
}

// find returns the step with this label, or nil.
func find(steps []*Step, label string) *Step {
	for _, s := range steps {
		if s.Label() == label {
			return s
		}
	}
	return nil
}

// call calls into the step, and counts the time that takes.
func (s *Step) call(ctx context.Context, do func() error) error {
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

// Stateful reports whether an interceptor or selector keeps state between batches.
func Stateful(value any) bool {
	sequential, isSequential := value.(pipeline.Sequential)
	ticker, isTicker := value.(pipeline.Ticker)
	return isSequential && sequential.Sequential() || isTicker && ticker.TickInterval() > 0
}

// matcher returns the test for the key "when", or nil if there is none.
func matcher(when map[string][]string) func(pipeline.Event) bool {
	type rule struct {
		header string
		values []string
	}
	var rules []rule
	for header, values := range when {
		rules = append(rules, rule{header, values})
	}
	if rules == nil {
		return nil
	}
	return func(e pipeline.Event) bool {
		for _, r := range rules {
			value := e.Header(r.header)
			if value == nil || !slices.ContainsFunc(r.values, func(v string) bool { return v == "*" || v == string(value) }) {
				return false
			}
		}
		return true
	}
}
