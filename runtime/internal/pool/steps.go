package pool

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

var errNoRun = errors.New("the filter asks the host to keep its state, which cannot be done where it is used here")

// InterceptSteps is [Pool.Intercept] for a filter whose state the host keeps. It runs the events of b and the timers
// that are due.
//
// A step that traps is void, and a new instance starts with it. It is blamed only if it traps as an instance's first.
func (p *Pool) InterceptSteps(ctx context.Context, b *pipeline.Batch) error {
	run := state.From(ctx)
	if run == nil {
		return errNoRun
	}
	if err := p.breaker.recheck(ctx); err != nil {
		return err
	}
	w, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer p.release(w)

	_, hasTimers := p.config.Keeper.KeptState()
	work := &step.Work{Run: run, Batch: b, HasTimers: hasTimers, FailEvent: p.config.Fail, FailTimer: p.config.FailTimer}
	for work.Pending() {
		if err := p.attempt(ctx, w, work); err != nil {
			return err
		}
	}
	if work.Err() == nil {
		p.breaker.passed(b)
	}
	return work.Err()
}

// attempt gives work to w's instance, and deals with a trap. An error means that the batch cannot go on.
func (p *Pool) attempt(ctx context.Context, w *worker, work *step.Work) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := p.prepare(ctx, w); err != nil {
		return err
	}
	live := !pipeline.IsReplay(ctx)
	fresh := w.fresh
	var candidate *pipeline.Batch
	if e, isEvent := work.Event(); isEvent && live {
		candidate = p.breaker.samples.candidate(e)
	}
	finished, trap := p.steps.Keep(ctx, w.guest.(step.Guest), work)
	p.breaker.samples.settle(candidate, finished > 0, fresh)
	w.fresh = false
	w.used = w.used || finished > 0
	if live && finished > 0 {
		p.breaker.worked()
	}
	if trap == nil {
		return nil
	}

	p.reset(ctx, w, trap)
	if ctx.Err() != nil || !fresh || finished > 0 {
		return ctx.Err()
	}
	if live {
		if err := p.breaker.trapped(ctx, work.Batch, trap); err != nil {
			return err
		}
	}
	work.Fail(sandbox.Reason(trap))
	return nil
}

// stepsWork is the part of [Pool.works] for a filter whose state the host keeps. The guest gets an empty state of its own.
func (p *Pool) stepsWork(ctx context.Context, guest step.Guest, b *pipeline.Batch) bool {
	filter := admin.Filter{Interceptor: stepsTrial{guest, p.config}}
	_, err := state.NewStore("trial", 0).Call(ctx, state.Call{Keeper: p.config.Keeper, Batch: b}, func(ctx context.Context) error {
		_, err := filter.Apply(ctx, b)
		return err
	})
	return err == nil
}

// A stepsTrial is an interceptor that calls a guest once, and returns its trap. It is a [step.Host] that reports nothing.
type stepsTrial struct {
	guest  step.Guest
	config Config
}

func (t stepsTrial) Intercept(ctx context.Context, b *pipeline.Batch) error {
	limits := t.config.Steps
	limits.Host = t
	work := &step.Work{Run: state.From(ctx), Batch: b, HasTimers: true, FailEvent: t.Fail, FailTimer: func(*state.Run, string) {}}
	_, err := step.New(limits).Keep(ctx, t.guest, work)
	return err
}

func (stepsTrial) Fail(pipeline.Event, string) {}
func (stepsTrial) Count([]byte, uint64)        {}
