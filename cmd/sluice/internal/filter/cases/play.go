package cases

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// outcome is what a filter has made of a case so far. It is the case's [subject], and lasts no longer than ctx.
type outcome struct {
	ctx     context.Context
	filter  *harness.Filter
	out     []Event
	failed  []failure
	dropped int64
}

type failure struct{ where, reason string }

// play sends the events between two actions as one batch. It ends as an agent stops: with the last tick, and with no
// timer fired early.
func (o *outcome) play(in []Event) error {
	for next := 0; next < len(in); {
		var err error
		if in[next].IsAction() {
			err = in[next].do(o)
			next++
		} else {
			next, err = o.send(in, next)
		}
		if err != nil {
			return err
		}
	}
	return o.Tick(true)
}

func (o *outcome) send(in []Event, first int) (next int, err error) {
	b := pipeline.NewBatch()
	defer b.Release()
	for next = first; next < len(in) && !in[next].IsAction(); next++ {
		in[next].AddTo(b)
	}
	result, err := o.filter.Apply(o.ctx, b)
	o.record(b, result, func(f pipeline.Failure) string {
		if state.IsFailedTimer(f.Event) {
			return "timer"
		}
		return fmt.Sprint("event ", first+f.Index+1)
	})
	return next, err
}

func (o *outcome) Ticks() bool { return o.filter.TickInterval() > 0 }

func (o *outcome) Tick(last bool) error {
	b := pipeline.NewBatch()
	defer b.Release()
	result, err := o.filter.Tick(o.ctx, b, last)
	if err != nil {
		return fmt.Errorf("tick: %w", err)
	}
	o.record(b, result, func(pipeline.Failure) string { return "tick" })
	return nil
}

func (o *outcome) Wait(elapsed time.Duration) error {
	return o.filter.Wait(o.ctx, elapsed, o.recordTimers)
}

func (o *outcome) CloseWindows() error { return o.filter.CloseWindows(o.ctx, o.recordTimers) }

func (o *outcome) Restart() error { return o.filter.Restart(o.ctx) }

func (o *outcome) recordTimers(b *pipeline.Batch, result admin.Result) error {
	o.record(b, result, func(pipeline.Failure) string { return "timer" })
	return nil
}

func (o *outcome) record(b *pipeline.Batch, result admin.Result, where func(pipeline.Failure) string) {
	o.dropped += int64(result.Filtered)
	for _, f := range result.Failures {
		o.failed = append(o.failed, failure{where(f), f.Reason})
	}
	for e := range b.All() {
		o.out = append(o.out, eventOf(admin.SnapshotOf(e)))
	}
}
