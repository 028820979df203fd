package step

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// looksPerTimeout is how often a watchdog looks within one timeout. A step may overrun by the time between two looks.
const looksPerTimeout = 8

// A watchdog gives each step a deadline, without the cost of a timer for each.
type watchdog struct {
	started atomic.Uint64 // steps
}

func (w *watchdog) progress() { w.started.Add(1) }

// watch returns a context that ends when no step has started for timeout. A timeout of 0 is none.
func (w *watchdog) watch(ctx context.Context, timeout time.Duration) (_ context.Context, stop func()) {
	if timeout == 0 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	interval := timeout / looksPerTimeout
	// Most runs are over before the first look, and so need no goroutine.
	firstLook := time.AfterFunc(interval, func() {
		if w.stalls(ctx, interval) {
			cancel(sandbox.Timeout(timeout))
		}
	})
	return ctx, func() {
		firstLook.Stop()
		cancel(nil)
	}
}

// stalls waits until ctx ends or a step has taken too long, and reports which.
func (w *watchdog) stalls(ctx context.Context, interval time.Duration) bool {
	looks := time.NewTicker(interval)
	defer looks.Stop()
	seen := w.started.Load()
	for unchanged := 0; unchanged < looksPerTimeout; {
		select {
		case <-ctx.Done():
			return false
		case <-looks.C:
		}
		unchanged++
		if started := w.started.Load(); started != seen {
			seen = started
			unchanged = 0
		}
	}
	return true
}
