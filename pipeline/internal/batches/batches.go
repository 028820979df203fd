// Package batches holds what only the engine may do to a batch: run a filter on it, look into it, and share its bytes.
package batches

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// NewFor returns an empty batch with room for events of about this size, to be kept for a while.
func NewFor(size pipeline.Size) *pipeline.Batch {
	return (*pipeline.Batch)(flat.NewFor(flat.Size(size)))
}

// View returns a batch of the events that keep accepts, without copying their bytes. It is valid until b is
// released. Editing it leaves b alone.
func View(b *pipeline.Batch, keep func(pipeline.Event) bool) *pipeline.Batch {
	return (*pipeline.Batch)((*flat.Batch)(b).View(flatTest(keep)))
}

// Pin makes b's Release do nothing, for a borrower that cannot tell when it will stop reading.
func Pin(b *pipeline.Batch) { (*flat.Batch)(b).Pin() }

// SetChannels names the channels that b's events can be routed to, at most [pipeline.MaxChannels].
// Without that, as in a test, a batch accepts whatever names it is given.
func SetChannels(b *pipeline.Batch, names []string) { (*flat.Batch)(b).SetChannels(names) }

// Routes returns the channels that were chosen for an event, as bit sets over [pipeline.Batch.Channels].
func Routes(e pipeline.Event) (required, optional uint64) { return flat.Event(e).Routes() }

// WithReplay returns the context for a call whose batch holds replayed dead letters; see [pipeline.IsReplay].
func WithReplay(ctx context.Context) context.Context {
	return context.WithValue(ctx, flat.ReplayKey{}, true)
}

// flatTest converts a test of events. Nil stays nil.
func flatTest(test func(pipeline.Event) bool) func(flat.Event) bool {
	if test == nil {
		return nil
	}
	return func(e flat.Event) bool { return test(pipeline.Event(e)) }
}
