package engine

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// task is a goroutine that can be stopped and waited for.
type task struct {
	stopWith context.CancelCauseFunc
	done     chan struct{}
	err      error
	// hasSuccessor marks a source's reader that is left for its successor to stop.
	hasSuccessor bool
}

func startTask(ctx context.Context, run func(context.Context) error) *task {
	ctx, stop := context.WithCancelCause(ctx)
	t := &task{stopWith: stop, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		defer t.stop()
		t.err = run(ctx)
	}()
	return t
}

func (t *task) stop() { t.stopWith(nil) }

// wait returns the task's error. A nil task has ended.
func (t *task) wait() error {
	if t == nil {
		return nil
	}
	<-t.done
	return t.err
}

// waitUntil is like wait, but gives up at the deadline.
func (t *task) waitUntil(deadline time.Time) error {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if stage.Await(ctx, t.done) != nil {
		return errors.New("a component did not stop in time")
	}
	return t.err
}

// endingAfter returns a context that ends with parent, or else a delay after trigger has ended.
// The delay is a function because a reload may change it.
func endingAfter(parent, trigger context.Context, delay func() time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	unregister := context.AfterFunc(trigger, func() {
		sleep(ctx, delay())
		cancel()
	})
	return ctx, func() {
		unregister()
		cancel()
	}
}

// sleep waits for d or until ctx ends, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
