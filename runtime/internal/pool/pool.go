// Package pool runs batches through a filter's instances, whatever protocol they
// speak, so that a guest's failure costs only the event that caused it.
package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/state"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// A Guest is one instance of a filter. It takes one call at a time, and none but Close after an error.
type Guest interface {
	// Process runs some of the job's events, at least one. It returns how many it
	// finished, even with an error, and leaves the others untouched.
	Process(ctx context.Context, job *Job) (finished int, err error)
	// Tick may add events to b.
	Tick(ctx context.Context, b *pipeline.Batch, last bool) error
	Close()
}

// A Job is a batch on its way through a filter.
type Job struct {
	Batch *pipeline.Batch
	// From and To bound the events to run next.
	From, To int
}

// Config is what a Pool needs.
type Config struct {
	// Start makes an instance that is ready for events.
	Start func(context.Context) (Guest, error)
	// StartTrial is like Start, but what its instance logs, counts and fails is reported nowhere.
	StartTrial func(context.Context) (Guest, error)
	Workers    int
	// Fail handles an event that made the guest fail.
	Fail func(e pipeline.Event, reason string)
	// MayHold lets a broken module hold its source back.
	MayHold bool
	// Volatile says that an instance keeps state in its memory, so that replacing it is a loss.
	Volatile bool
	Env      pipeline.Env

	// These are for a filter whose state the host keeps. Its instances are also a [step.Guest].
	Keeper    state.Keeper
	Steps     step.Config
	FailTimer func(run *state.Run, reason string)
}

// A Pool starts instances as they are needed. It is safe for concurrent use.
type Pool struct {
	config  Config
	slots   chan struct{} // holds a token for each worker in use
	breaker breaker
	steps   *step.Steps // of the one worker, if the host keeps state

	traps, timeouts, resets, instances *atomic.Int64

	mu     sync.Mutex
	idle   []*worker // the most recently used is last, so a quiet pool keeps one instance warm
	closed bool
}

// A worker is the place for one instance.
type worker struct {
	guest Guest // nil until needed
	fresh bool  // guest has run nothing yet
	used  bool  // guest has finished an event, so it may hold state
}

// New returns a pool with no instances yet.
func New(config Config) *Pool {
	metrics := config.Env.Metrics
	p := &Pool{
		config:    config,
		steps:     step.New(config.Steps),
		slots:     make(chan struct{}, config.Workers),
		traps:     metrics.Counter("wasm_traps"),
		timeouts:  metrics.Counter("wasm_timeouts"),
		resets:    metrics.Counter("wasm_resets"),
		instances: metrics.Gauge("wasm_instances"),
	}
	p.breaker = breaker{mayHold: config.MayHold, health: config.Env.Health, works: p.works}
	return p
}

// Tick gives an instance its tick. A pool that ticks should have one worker.
func (p *Pool) Tick(ctx context.Context, b *pipeline.Batch, last bool) error {
	w, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer p.release(w)
	if err := p.prepare(ctx, w); err != nil {
		return err
	}
	w.fresh = false
	err = w.guest.Tick(ctx, b, last)
	if _, onlyFailed := errors.AsType[step.FailedTick](err); err != nil && !onlyFailed {
		p.reset(ctx, w, err)
	}
	return err
}

// Started reports whether an instance is waiting for a call.
func (p *Pool) Started() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.idle) > 0
}

// Close frees the idle instances now, and the others when their calls end.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		if p.holdsState(w) {
			p.config.Env.Log.Info("the filter is closed, and the state in its memory ends with it")
		}
		p.discard(w)
	}
	p.idle = nil
	p.closed = true
}

func (p *Pool) acquire(ctx context.Context) (*worker, error) {
	if err := ctx.Err(); err != nil { // a call with an ended context would trap, and lose the instance's state
		return nil, err
	}
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &worker{}, nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w, nil
}

func (p *Pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		p.discard(w)
	} else if w.guest != nil {
		p.idle = append(p.idle, w)
	}
	<-p.slots
}

// prepare gives w an instance if it has none.
func (p *Pool) prepare(ctx context.Context, w *worker) error {
	if w.guest != nil {
		return nil
	}
	guest, err := p.config.Start(ctx)
	if err != nil {
		return err
	}
	*w = worker{guest: guest, fresh: true}
	p.instances.Add(1)
	return nil
}

// reset discards an instance that failed, and counts why.
func (p *Pool) reset(ctx context.Context, w *worker, err error) {
	if p.holdsState(w) {
		p.config.Env.Metrics.Counter("state_losses").Add(1) // by which the agent fails its health check and exit code
		p.config.Env.Log.Error("the filter's instance failed and is replaced, so the state in its memory is lost; "+
			"if it keeps none, set stateful = false", "error", sandbox.Summary(err))
	}
	p.discard(w)
	p.resets.Add(1)
	if errors.Is(err, sandbox.ErrTimeout) {
		p.timeouts.Add(1)
	} else if ctx.Err() == nil {
		p.traps.Add(1)
	}
}

// holdsState reports whether anything would be lost with w's instance.
func (p *Pool) holdsState(w *worker) bool {
	if guest, ok := w.guest.(interface{ Forgetful() bool }); ok && guest.Forgetful() {
		return false
	}
	return p.config.Volatile && w.used
}

func (p *Pool) discard(w *worker) {
	if w.guest != nil {
		w.guest.Close()
		w.guest = nil
		p.instances.Add(-1)
	}
}
