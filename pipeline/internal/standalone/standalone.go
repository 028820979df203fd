// Package standalone runs a filter outside an agent, and keeps its state in memory.
package standalone

import (
	"context"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// Filter is a filter with the state that an agent would keep for it. It takes one call at a time.
type Filter struct {
	batches.Filter

	metrics *pipeline.Metrics
	store   *state.Store // nil if the agent would keep none
	// stored holds what an agent would have on disk.
	stored []state.Change
}

// New returns a filter whose state is empty, and counts in metrics.
func New(filter batches.Filter, metrics *pipeline.Metrics) *Filter {
	f := &Filter{Filter: filter, metrics: metrics}
	f.Clear()
	return f
}

// HasState reports whether the filter is a [state.Keeper].
func (f *Filter) HasState() bool { return f.store != nil }

// Clear empties the state.
func (f *Filter) Clear() {
	if f.store != nil {
		f.store.ReportTo(new(pipeline.Metrics))
	}
	f.store = nil
	f.stored = nil
	if state.IsKeeper(f.Interceptor) {
		f.store = state.NewStore(f.Name, 0)
		f.store.ReportTo(f.metrics)
	}
}

// Restart puts a new value of the filter in place of the old, and rebuilds the state from its stored changes.
func (f *Filter) Restart(interceptor pipeline.Interceptor) error {
	stored := f.stored
	f.Interceptor = interceptor
	f.Clear()
	if f.store == nil {
		return nil
	}
	for _, change := range stored {
		if err := f.store.Restore(change); err != nil {
			return err
		}
	}
	f.stored = stored
	return nil
}

// Apply is like [batches.Filter.Apply]. The timers that the events make due fire too.
func (f *Filter) Apply(ctx context.Context, b *pipeline.Batch) (batches.Result, error) {
	if f.store == nil {
		return f.Filter.Apply(ctx, b)
	}
	result, _, err := f.call(ctx, f.Filter, b)
	return result, err
}

func (f *Filter) call(ctx context.Context, filter batches.Filter, b *pipeline.Batch) (result batches.Result, more bool, err error) {
	outcome, err := f.store.Call(ctx, f.callOn(b), func(ctx context.Context) (err error) {
		result, err = filter.Apply(ctx, b)
		return err
	})
	if changes := f.store.TakeChanges(outcome.Number); len(changes) > 0 {
		oldest := changes[len(changes)-1].Oldest
		f.stored = append(f.stored, changes...)
		for len(f.stored) > 0 && f.stored[0].Number < oldest {
			f.stored[0] = state.Change{}
			f.stored = f.stored[1:]
		}
	}
	return result, outcome.More, err
}

func (f *Filter) callOn(b *pipeline.Batch) state.Call {
	return state.Call{Keeper: f.Interceptor.(state.Keeper), Batch: b}
}

// Wait notes that time has passed with no event. It reports whether [Filter.FireTimers] has work to do.
func (f *Filter) Wait(ctx context.Context, elapsed time.Duration) (due bool) {
	return f.store != nil && f.store.Tick(ctx, f.callOn(nil), elapsed)
}

// CloseWindows makes every timer due. It reports whether [Filter.FireTimers] has work to do.
func (f *Filter) CloseWindows() (due bool) {
	if f.store != nil {
		f.store.CloseWindows()
	}
	return f.store != nil
}

// FireTimers adds to b, which is empty, what the timers emit that are due. If there is more, call it again.
func (f *Filter) FireTimers(ctx context.Context, b *pipeline.Batch) (result batches.Result, more bool, err error) {
	filter := f.Filter
	filter.Always = true
	return f.call(ctx, filter, b)
}
