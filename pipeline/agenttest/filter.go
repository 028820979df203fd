package agenttest

import (
	"context"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/standalone"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Result is what an interceptor or selector did to a batch.
type Result struct {
	// Added counts the events that it emitted, and Filtered those that it dropped.
	Added, Filtered int
	// Failures holds each failed event as it was before.
	Failures []pipeline.Failure
}

// Apply calls an interceptor or selector as the agent does. Afterwards b holds the kept and emitted events, in order.
// After an error b is as it was.
//
// If the agent would keep state for the filter, that lasts from one call to the next, and an empty batch gets what
// its timers emit that are due.
func Apply(ctx context.Context, filter pipeline.Interceptor, b *pipeline.Batch) (Result, error) {
	result, err := apply(ctx, filter, b)
	return Result{result.Added, result.Filtered, result.Failures}, err
}

// keepers holds a *standalone.Filter for each filter with state that [Apply] has called.
var keepers sync.Map

func apply(ctx context.Context, filter pipeline.Interceptor, b *pipeline.Batch) (batches.Result, error) {
	if !state.IsKeeper(filter) {
		return batches.Filter{Interceptor: filter}.Apply(ctx, b)
	}
	keeper, known := keepers.Load(filter)
	if !known {
		keeper = standalone.New(batches.Filter{Interceptor: filter, Always: true}, new(pipeline.Metrics))
		keepers.Store(filter, keeper)
	}
	return keeper.(*standalone.Filter).Apply(ctx, b)
}

// WithReplay returns a context for which [pipeline.IsReplay] is true.
func WithReplay(ctx context.Context) context.Context { return batches.WithReplay(ctx) }

// SetChannels names the channels that b's events can be routed to. Without that a batch accepts any name.
func SetChannels(b *pipeline.Batch, names []string) { batches.SetChannels(b, names) }

// Routes returns the channels that were chosen for an event, as bit sets over [pipeline.Batch.Channels].
func Routes(e pipeline.Event) (required, optional uint64) { return batches.Routes(e) }
