// Package stage holds what the agent keeps for each running component: its environment and its account.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/tap"
)

// Stage is a component in a running agent, as one config describes it. It outlives the component's restarts.
type Stage struct {
	*config.Component
	*Record
}

// New returns a stage. It keeps nothing else of c's config alive.
func New(c *config.Component, record *Record) *Stage { return &Stage{new(*c), record} }

// Record is the part of a stage that also outlives a change to its config.
type Record struct {
	Env     pipeline.Env
	Started time.Time
	Tap     tap.Point
	// Latency and Replayed are a sink's. Replayed is the part of In that came from the dead letters.
	Latency  Histogram
	Replayed atomic.Int64
	// Hung, if set, is closed when a call into a sink that the agent has given up on returns.
	Hung atomic.Pointer[chan struct{}]

	// Opening + In + Added = Out + Queued + Filtered + DeadLettered + Lost.
	Opening, In, Added                        atomic.Int64
	Out, Queued, Filtered, DeadLettered, Lost atomic.Int64
}

// NewRecord returns a record that starts now.
func NewRecord(env pipeline.Env) *Record { return &Record{Env: env, Started: time.Now()} }

// Count adds to one of the stage's counters.
func (r *Record) Count(name string, n int) { r.Env.Metrics.Counter(name).Add(int64(n)) }

// Declare makes counters show before they have counted anything.
func (r *Record) Declare(names ...string) {
	for _, name := range names {
		r.Count(name, 0)
	}
}

// Start returns a new value of the component, opened.
func (s *Stage) Start(ctx context.Context) (value any, err error) {
	err = s.Guard(func() error {
		if value, err = s.New(s.Env); err != nil {
			return err
		}
		if opener, ok := value.(pipeline.Opener); ok {
			return opener.Open(ctx, s.Env)
		}
		return nil
	})
	return value, err
}

// Close closes a value that Start returned.
func (s *Stage) Close(value any) error {
	if closer, ok := value.(io.Closer); ok {
		return s.Guard(closer.Close)
	}
	return nil
}

// ErrStopped is why a replay ends when its stage goes away.
var ErrStopped = errors.New("a reload or a stop has ended the stage that the letters were going to")

// Panic is the error of a component that panicked.
type Panic struct{ Value any }

func (p Panic) Error() string { return "panic: " + pipeline.Private(fmt.Sprint(p.Value)) }

// Guard calls into the component, and turns a panic into a [Panic].
func (s *Stage) Guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Panic{value}
			s.Env.Log.Error("the component panicked; please report this", "error", err, "stack", string(debug.Stack()))
		}
	}()
	return call()
}

// Retry calls attempt until it succeeds or ctx ends, with backoff, and keeps health up to date.
func Retry(ctx context.Context, health *pipeline.Health, activity string, attempt func() error) error {
	var backoff pipeline.Backoff
	for {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return err
		}
		health.Report(activity, err)
		if err == nil || backoff.Wait(ctx) != nil {
			return err
		}
	}
}

// Await waits until done is closed, or ctx ends. If both have happened, it succeeds.
func Await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
	}
	select {
	case <-done:
		return nil
	default:
		return ctx.Err()
	}
}
