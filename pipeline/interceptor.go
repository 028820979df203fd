package pipeline

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// Interceptor edits, drops, fails, splits and routes events, through the methods of [Event].
// Each source that lists an interceptor gets a value of its own.
type Interceptor interface {
	// Intercept borrows b. It is called for several batches at once, unless its [InterceptorTraits] say otherwise.
	//
	// An event's own fault is [Event.Fail]. An error means that the interceptor cannot work at present: its
	// edits are undone, the source is held back, health turns red, and the batch is tried again.
	Intercept(ctx context.Context, b *Batch) error
}

// InterceptorTraits is what the agent should know of an interceptor or selector; see [HasTraits].
type InterceptorTraits struct {
	// Sequential says that it keeps state between batches, so calls must come one at a time, in the source's order.
	Sequential bool
	// Release, if set, lets it try again after it has refused to work. The agent calls it, at any time, when an
	// operator says so.
	Release func()
	// Routes is set by a selector whose config names every channel that it may choose, so that the agent can check
	// them against the source's.
	Routes func() (required, optional []string)
}

// Ticker is an interceptor or selector that may emit events as time passes. One that ticks is sequential.
type Ticker interface {
	// TickInterval returns the time between ticks, or 0 for none. It is asked after Check.
	TickInterval() time.Duration
	// Tick may add events to b with [Batch.Add]. They go on to the next step. last is true before a planned stop.
	// After an error they are discarded.
	Tick(ctx context.Context, b *Batch, last bool) error
}

// IsReplay reports whether a call of Intercept or Write holds replayed dead letters. Those have failed before, so an
// interceptor must not take their failures, however many, as a sign that it cannot work: that would hold back live
// events.
func IsReplay(ctx context.Context) bool { return ctx.Value(flat.ReplayKey{}) != nil }
