package flow

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Step is an interceptor or a selector in one flow.
type Step struct {
	*stage.Stage
	Interceptor pipeline.Interceptor

	step     pipeline.Step
	interval time.Duration // between ticks
	turns    *turnstile    // nil unless the step is sequential
}

func openStep(ctx context.Context, c *config.Step, st *stage.Stage, source string) (*Step, error) {
	st.Env = st.Env.With("source", source)
	value, err := st.Start(ctx)
	if err != nil {
		return nil, err
	}
	s := &Step{Stage: st, Interceptor: value.(pipeline.Interceptor)}
	s.step = pipeline.Step{Name: st.Label(), Interceptor: s.Interceptor, When: matcher(c.When)}
	if ticker, ok := value.(pipeline.Ticker); ok {
		s.interval = ticker.TickInterval()
	}
	if Stateful(value) {
		s.turns = new(turnstile)
		s.turns.changed.L = &s.turns.mu
	}
	return s, nil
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

// turnstile lets jobs through one at a time, by number. Every job passes it, even one that skips the step.
type turnstile struct {
	mu      sync.Mutex
	changed sync.Cond
	next    uint64
}

func (t *turnstile) pass(number uint64, do func()) {
	if t == nil {
		do()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next != number {
		t.changed.Wait()
	}
	do()
	t.next++
	t.changed.Broadcast()
}
