package delivery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// slot is the right to call a sink, from acquiring it from the scheduler to releasing it. A sink has as many as its
// key "parallel" says.
type slot struct {
	member    *Member
	scheduler *scheduler
	used      *instance
	broken    bool       // the sink's value must be replaced
	hung      chan error // set if a call is still running past its deadline; no other call may follow
}

// call runs do under the sink's deadline. It returns soon after that even if the sink does not.
func (s *slot) call(ctx context.Context, do func(context.Context, pipeline.Sink) error) error {
	m := s.member
	timeout := m.config.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		var err error
		if s.used == nil {
			s.used, err = m.use(ctx)
		}
		if err == nil {
			err = m.Guard(func() error { return do(ctx, s.used.sink) })
		}
		done <- err
	}()

	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done: // a sink that heeds its deadline may know the fate of some events
		case <-time.After(min(timeout/10, time.Second)):
			s.hung = done
			return fmt.Errorf("no answer within the timeout of %s", timeout)
		}
	}
	if _, panicked := errors.AsType[stage.Panic](err); panicked {
		s.broken = true
	}
	return err
}

// closeSink closes the sink's value, if it has one, under the sink's deadline.
func (s *slot) closeSink(ctx context.Context) error {
	if s.hung != nil || s.member.current == nil {
		return nil
	}
	return s.call(ctx, func(context.Context, pipeline.Sink) error {
		used := s.used
		s.used = nil
		return s.member.endUse(used, true)
	})
}

// release gives the slot back. One whose call hangs stays taken until that returns.
func (s *slot) release() {
	release := func() {
		if s.used != nil {
			if err := s.member.endUse(s.used, s.broken); err != nil {
				s.member.Env.Log.Warn("closing the sink failed", "error", err)
			}
		}
		s.scheduler.release(s.member)
	}
	if s.hung == nil {
		release()
		return
	}
	returned := make(chan struct{})
	s.member.Hung.Store(&returned)
	go func() {
		<-s.hung
		release()
		close(returned)
	}()
}
