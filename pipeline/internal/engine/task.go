package engine

import (
	"context"
	"errors"
	"time"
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

// waitUntil is like wait, but gives up when ctx ends.
func (t *task) waitUntil(ctx context.Context) error {
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return errors.New("a component did not stop in time")
	}
}

// lagging returns a context that ends with parent, or a while after lead does.
func lagging(parent, lead context.Context, while func() time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	forget := context.AfterFunc(lead, func() {
		select {
		case <-time.After(while()):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		forget()
		cancel()
	}
}
