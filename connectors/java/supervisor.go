package java

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	running = "running the plugin"
	// retryInterval is the time between attempts to open a plugin that no event is waiting for.
	retryInterval = 5 * time.Second
)

// supervisor keeps an instance of a filter or sink open, also while no events come. The agent does that itself only for
// a source.
type supervisor struct {
	open   func(context.Context) (*instance, error)
	health *pipeline.Health

	// lock is held while the instance is in use, so it gets one request at a time.
	lock    *semaphore.Weighted
	current *instance
	request request // its memory is reused

	stop     context.CancelFunc
	watching sync.WaitGroup
}

func (s *supervisor) start(ctx context.Context, env pipeline.Env, open func(context.Context) (*instance, error)) (err error) {
	s.open = open
	s.lock = semaphore.NewWeighted(1)
	s.health = env.Health
	if s.current, err = open(ctx); err != nil {
		return err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.watching.Go(func() { s.watch(ctx) })
	return nil
}

// use calls work with an open instance. After an error from work, the next call gets a new one.
func (s *supervisor) use(ctx context.Context, work func(*instance) error) (err error) {
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.lock.Release(1)
	if s.current != nil && s.current.jvm.hasEnded() {
		s.health.Report(running, s.current.jvm.cause)
		s.discard()
	}
	if s.current == nil {
		if s.current, err = s.open(ctx); err != nil {
			return err
		}
	}
	err = work(s.current)
	if err != nil && ctx.Err() == nil { // a call that the agent has given up on is left to Close
		s.discard()
	}
	return err
}

func (s *supervisor) discard() {
	if err := s.current.close(); err != nil {
		s.current.env.Log.Warn("closing the plugin failed", "error", err)
	}
	s.current = nil
}

// watch reads the counters, and replaces an instance whose JVM has ended. Health has the cause until the new instance
// has lasted for one interval.
func (s *supervisor) watch(ctx context.Context) {
	for {
		var watched *instance
		err := s.use(ctx, func(in *instance) error {
			watched = in
			return nil
		})
		pause := retryInterval
		if err == nil {
			err = watched.idle(ctx)
			pause = pulseInterval
		}
		if ctx.Err() != nil {
			return
		}
		if watched != nil && watched.closed.Load() { // the call that closed it has returned the cause
			continue
		}
		s.health.Report(running, err)
		if err != nil {
			sleep(ctx, pause)
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// Close closes the plugin, and the JVM too if that has no other.
func (s *supervisor) Close() error {
	s.stop()
	s.watching.Wait()
	_ = s.lock.Acquire(context.Background(), 1) // it cannot fail
	defer s.lock.Release(1)
	if s.current == nil {
		return nil
	}
	return s.current.close()
}
