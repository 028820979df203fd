package pipeline

import (
	"context"
	"time"
)

// Interceptor edits, drops, fails, splits and routes events, through the methods of [Event].
// Each source that lists an interceptor gets a value of its own.
type Interceptor interface {
	// Intercept borrows b. It is called for several batches at once, unless the interceptor is [Sequential].
	//
	// An event's own fault is [Event.Fail]. An error means that the interceptor cannot work at present: its
	// edits are undone, the source is held back, health turns red, and the batch is tried again.
	Intercept(ctx context.Context, b *Batch) error
}

// Selector is the last step of a chain. It chooses channels with [Event.Route]; an event that is left with no
// channel is unrouted.
type Selector interface {
	Interceptor
}

// Sequential is an interceptor or selector that may keep state between batches.
type Sequential interface {
	// Sequential reports whether calls must come one at a time, in the source's order. It is asked after Check.
	Sequential() bool
}

// Ticker is an interceptor or selector that may emit events as time passes. One that ticks is sequential.
type Ticker interface {
	// TickInterval returns the time between ticks, or 0 for none. It is asked after Check.
	TickInterval() time.Duration
	// Tick may add events to b with [Batch.Add]. They go on to the next step. last is true before a planned stop.
	// After an error they are discarded.
	Tick(ctx context.Context, b *Batch, last bool) error
}

// Releaser is an interceptor or selector that may refuse to work until an operator says so.
type Releaser interface {
	// Release lets it try again. It may be called at any time.
	Release()
}

// Router is a selector whose configuration names channels, so that they can be checked against the source's.
type Router interface {
	// Channels returns the channels that it names as required, and those that it names as optional.
	Channels() (required, optional []string)
}
