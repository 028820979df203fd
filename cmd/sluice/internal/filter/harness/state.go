package harness

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Receiver borrows a batch of what timers have emitted.
type Receiver func(*pipeline.Batch, admin.Result) error

// HasState reports whether an agent would keep state for the filter. The harness keeps it in memory.
func (f *Filter) HasState() bool { return f.step.HasState() }

// ClearState empties the state.
func (f *Filter) ClearState() { f.step.Clear() }

// Wait fires the timers that are due, now that some time has passed with no event.
func (f *Filter) Wait(ctx context.Context, elapsed time.Duration, receive Receiver) error {
	return f.fireTimers(ctx, f.step.Wait(ctx, elapsed), receive)
}

// CloseWindows fires every timer.
func (f *Filter) CloseWindows(ctx context.Context, receive Receiver) error {
	return f.fireTimers(ctx, f.step.CloseWindows(), receive)
}

func (f *Filter) fireTimers(ctx context.Context, due bool, receive Receiver) (err error) {
	for due && err == nil {
		b := pipeline.NewBatch()
		var result admin.Result
		result, due, err = f.step.FireTimers(ctx, b)
		if err == nil {
			err = receive(b, result)
		}
		b.Release()
	}
	return err
}

// Restart replaces a filter from [Host.Open] with a new one. Only its counters, and the state that an agent would
// store, survive.
func (f *Filter) Restart(ctx context.Context) error {
	interceptor, err := f.open(ctx)
	if err != nil {
		return err
	}
	closeErr := f.Close()
	return errors.Join(closeErr, f.step.Restart(interceptor))
}
