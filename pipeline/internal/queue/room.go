package queue

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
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

// Until waits, with mu released, until done is true. It looks before it heeds ctx.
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

// Room hands out a channel's capacity, first come first served, so that small puts cannot starve a large one.
// Its owner's lock guards it.
type Room struct {
	Signal
	Capacity pipeline.Size
	reserved pipeline.Size
	line     []*pipeline.Size
}

// Reserve waits until size fits beside what used returns. Anything fits an empty channel.
func (r *Room) Reserve(ctx context.Context, mu sync.Locker, size pipeline.Size, used func() pipeline.Size) error {
	if size.Events == 0 {
		return nil
	}
	turn := &size
	r.line = append(r.line, turn)
	err := r.Until(ctx, mu, func() bool {
		taken := used().Plus(r.reserved)
		return r.line[0] == turn && (taken.Events == 0 || taken.Plus(size).Within(r.Capacity))
	})
	if r.line = slices.DeleteFunc(r.line, func(s *pipeline.Size) bool { return s == turn }); len(r.line) > 0 {
		r.Wake()
	}
	if err == nil {
		r.reserved = r.reserved.Plus(size)
	}
	return err
}

// Free ends a reservation, whether it was used or not, and zeroes it so that a second call does nothing.
func (r *Room) Free(size *pipeline.Size) {
	r.reserved, *size = r.reserved.Minus(*size), pipeline.Size{}
	r.Wake()
}
