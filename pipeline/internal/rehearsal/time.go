package rehearsal

import (
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// Ticks reports whether any filter has asked for ticks.
func (r *Run) Ticks() bool {
	return slices.ContainsFunc(r.flow.Filters(), func(f *flow.Filter) bool { return config.TickInterval(f.Interceptor) > 0 })
}

// Tick gives a tick to each filter that has asked for ticks. The last comes before an agent stops.
func (r *Run) Tick(last bool) error {
	for i := range r.flow.Filters() {
		if err := r.settle(func() (flow.Routed, error) { return r.flow.Tick(i, last) }); err != nil {
			return err
		}
	}
	return nil
}

// Wait fires the timers that are due, now that the caller has moved the clock on with no event.
func (r *Run) Wait(elapsed time.Duration) error {
	return r.fireTimers(func(filter int) bool { return r.flow.Wait(filter, elapsed) })
}

// CloseWindows fires every timer, as `sluice run --drain --close-windows` does.
func (r *Run) CloseWindows() error { return r.fireTimers(r.flow.CloseWindows) }

// fireTimers takes the filters in order, so that each has had all that the earlier ones emit.
func (r *Run) fireTimers(isDue func(filter int) bool) error {
	for i := range r.flow.Filters() {
		for more := isDue(i); more; {
			err := r.settle(func() (routed flow.Routed, err error) {
				routed, more, err = r.flow.FireTimers(i)
				return routed, err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Restart opens the filters again. Only the state that an agent would store survives.
func (r *Run) Restart() error { return r.flow.Restart() }
