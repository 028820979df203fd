package batches

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

// maxTraceBytes bounds what a trace of one batch copies, beyond its first event.
const maxTraceBytes = 1 << 20

// Filter is an interceptor or selector, and how to call it.
type Filter struct {
	// Name keeps the ids of events emitted here apart from those emitted by other filters.
	Name        string
	Interceptor pipeline.Interceptor
	// When, if set, limits the filter to the events that it accepts. The others pass untouched, unless it fails them.
	// It may use the shared document.
	When func(pipeline.Event) bool
	// Trace asks for [Result.Effects] on this many events.
	Trace int
	// Divisible, if set, lets a filter whose output is large stop before an event that it accepts; see [Result.Rest].
	Divisible func(pipeline.Event) bool
	// Always calls the filter even if there is no event for it, so that its timers can fire.
	Always bool
}

// Result is what a filter did to a batch.
type Result struct {
	Added    int
	Filtered int
	// Replaced counts those of Filtered whose place was taken by events that were emitted from them.
	Replaced int
	// Failures holds each failed event as it entered the filter.
	Failures []pipeline.Failure
	// Effects describes the first events that the filter saw: as many as [Filter.Trace], or fewer if they are large.
	Effects []Effect
	// Rest, if set, holds the events from where the filter stopped. They have left the batch, and have yet to enter
	// the filter.
	Rest *pipeline.Batch
	// SetIDs says that the filter chose some ids itself, as one does that reorders events.
	SetIDs bool
}

// Apply runs the filter on b and settles its verdicts: afterwards b holds the kept and emitted events, in order.
// After an error or a panic b is as it was.
func (f Filter) Apply(ctx context.Context, b *pipeline.Batch) (Result, error) {
	var traced trace
	_, takesDrafts := f.Interceptor.(flat.DraftAware)
	did, err := flat.Filter{
		Name:        f.Name,
		Edit:        func(*flat.Batch) error { return f.Interceptor.Intercept(ctx, b) },
		When:        flatTest(f.When),
		Divisible:   flatTest(f.Divisible),
		TakesDrafts: takesDrafts,
		Always:      f.Always,
		Trace:       f.Trace,
		Observe:     traced.add,
	}.Apply((*flat.Batch)(b))

	result := Result{
		Added: did.Added, Filtered: did.Filtered, Replaced: did.Replaced,
		Effects: traced.effects, Rest: (*pipeline.Batch)(did.Rest), SetIDs: did.SetIDs,
	}
	for _, failure := range did.Failures {
		result.Failures = append(result.Failures, pipeline.Failure{Event: pipeline.Event(failure.Event), Reason: failure.Reason, Index: failure.Index})
	}
	return result, err
}

// trace collects copies of a filter's effects.
type trace struct {
	effects []Effect
	bytes   int64
}

func (t *trace) add(from flat.Effect) (more bool) {
	effect := Effect{In: t.copy(from.In), Dropped: from.Dropped, Failed: from.Failed, Reason: from.Reason}
	for _, e := range from.Out {
		effect.Out = append(effect.Out, t.copy(e))
	}
	for _, e := range from.Before {
		effect.Before = append(effect.Before, t.copy(e))
	}
	t.effects = append(t.effects, effect)
	return t.bytes < maxTraceBytes
}

func (t *trace) copy(e flat.Event) Snapshot {
	t.bytes += e.Bytes()
	return SnapshotOf(pipeline.Event(e))
}
