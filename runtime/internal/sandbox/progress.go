package sandbox

import (
	"context"
	"sync"
	"time"
)

// looksPerTimeout is how often a guest's progress is read within one timeout.
const looksPerTimeout = 8

// WithStepTimeout returns a context for a call that takes several steps, each of which must be over within limit.
// The guest keeps the number of its step in the u32 at cursorPtr, which is within its memory. Only a rise counts as
// progress, and only below steps, so a guest cannot prolong the call without end.
func (in *Instance) WithStepTimeout(ctx context.Context, limit time.Duration, cursorPtr, steps uint32) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &progressWatch{memory: in.memory, cursorPtr: cursorPtr, steps: steps, limit: limit, cancel: cancel}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit/looksPerTimeout, w.look)
	return ctx, w.stop
}

// A progressWatch ends a call whose cursor stands still. It counts looks, not time, so a pause of the whole process
// does not count against the guest.
type progressWatch struct {
	memory           *memory
	cursorPtr, steps uint32
	limit            time.Duration
	cancel           context.CancelCauseFunc

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
	step    uint32
	looks   int // since the step was first seen
}

func (w *progressWatch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	w.looks++
	if step := w.memory.peek(w.cursorPtr); step > w.step && step < w.steps {
		w.step = step
		w.looks = 0
	}
	if w.looks == looksPerTimeout {
		w.cancel(Timeout(w.limit))
		return
	}
	w.timer.Reset(w.limit / looksPerTimeout)
}

// stop returns once the memory is no longer read, so that it can be freed.
func (w *progressWatch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	w.cancel(nil)
}
