package queue

import (
	"context"
	"sync"
)

// Signal is a condition variable whose waits end with a context. Its owner's lock guards it.
type Signal struct{ changed chan struct{} }

// Wake ends every wait.
func (s *Signal) Wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Until waits, with mu released, until done is true. It checks done before ctx, so with a context that has ended it is
// a poll.
func (s *Signal) Until(ctx context.Context, mu sync.Locker, done func() bool) error {
	for !done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		mu.Lock()
	}
	return nil
}
