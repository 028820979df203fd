package delivery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Member is a sink in a group.
type Member struct {
	*stage.Stage

	config   *config.Sink
	ledger   *ledger // nil unless it is a file sink
	standing         // guarded by the roster

	wantsArrival    bool
	postponedEvents *atomic.Int64 // a gauge

	opening sync.Mutex
	current *instance
}

// instance is one value of the sink, and how many shifts are using it.
type instance struct {
	sink  pipeline.Sink
	users int
}

// open returns the sink's current value, which the caller must hand to drop.
func (m *Member) open(ctx context.Context) (*instance, error) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.current == nil {
		value, err := m.Start(ctx)
		if err != nil {
			m.Count("failed_opens", 1)
			return nil, err
		}
		if m.ledger != nil {
			if err := m.Guard(func() error { return m.ledger.recover(ctx, value.(pipeline.FileSink)) }); err != nil {
				m.Count("failed_opens", 1)
				return nil, errors.Join(err, m.Close(value))
			}
		}
		m.Count("opens", 1)
		m.current = &instance{sink: value.(pipeline.Sink)}
	}
	m.current.users++
	return m.current, nil
}

// drop ends a use of a value. A retired value gets no new users, and its last one closes it.
func (m *Member) drop(used *instance, retire bool) error {
	m.opening.Lock()
	defer m.opening.Unlock()
	if retire && m.current == used {
		m.current = nil
	}
	if used.users--; used.users == 0 && m.current != used {
		m.Count("closes", 1)
		return m.Close(used.sink)
	}
	return nil
}

// shift is one of a member's slots, from acquiring it to releasing it.
type shift struct {
	member *Member
	roster *roster
	used   *instance
	spoilt bool       // the sink's value must be replaced
	hung   chan error // set if a call is still running past its deadline
}

func (g *Group) shift(m *Member) *shift { return &shift{member: m, roster: g.roster} }

// call runs do under the sink's deadline. It returns soon after that even if the sink does not.
func (s *shift) call(ctx context.Context, do func(context.Context, pipeline.Sink) error) error {
	m, timeout := s.member, s.member.config.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		var err error
		if s.used == nil {
			s.used, err = m.open(ctx)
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
		s.spoilt = true
	}
	return err
}

// roll lets a file sink finish its files.
func (s *shift) roll(ctx context.Context, all bool) error {
	err := s.call(ctx, func(ctx context.Context, sink pipeline.Sink) error { return sink.(pipeline.FileSink).Roll(ctx, all) })
	s.spoilt = s.spoilt || err != nil
	return err
}

// end gives up the slot. One that hangs stays taken until its call returns.
func (s *shift) end() {
	release := func() {
		if s.used != nil {
			if err := s.member.drop(s.used, s.spoilt); err != nil {
				s.member.Env.Log.Warn("closing the sink failed", "error", err)
			}
		}
		s.roster.release(s.member)
	}
	if s.hung == nil {
		release()
		return
	}
	go func() {
		<-s.hung
		release()
	}()
}
