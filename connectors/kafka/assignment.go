package kafka

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// assignment is the stream of a partition into an inbox, whose lock guards it.
type assignment struct {
	*inbox
	id   pipeline.ID
	next int64
	// open holds its pieces that no take has committed.
	open    map[*piece]struct{}
	revoked bool
}

func (a *assignment) ID() pipeline.ID { return a.id }

func (a *assignment) Send(ctx context.Context, b *pipeline.Batch, next int64) error {
	size := b.Size()
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.await(ctx, func() bool { return len(a.ready) == 0 || a.size.Plus(size).Within(readAhead) }); err != nil {
		b.Release()
		return err
	}
	if size.Events == 0 {
		b.Release()
	} else {
		a.loads++
		p := &piece{load: &load{batch: b, from: a, serial: a.loads, start: a.next, uncommitted: size.Events}, size: size}
		a.open[p] = struct{}{}
		a.offer(p)
		a.wake()
	}
	a.next = max(a.next, next)
	return nil
}

func (a *assignment) Skip(next int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.next = max(a.next, next)
}

func (a *assignment) Next() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.next
}

// Safe counts one offset for each event. Where a load's offsets have gaps, that falls short of the first open
// event, and never beyond it.
func (a *assignment) Safe() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	safe := a.next
	for p := range a.open {
		safe = min(safe, p.start+int64(p.first))
	}
	return safe
}

func (a *assignment) Wait(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.await(ctx, func() bool { return len(a.open) == 0 })
}

// Forget drops the events that no take has, as the partition's next owner reads them.
func (a *assignment) Forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.revoked = true
	a.ready = slices.DeleteFunc(a.ready, func(p *piece) bool {
		if p.from == a {
			a.size = a.size.Minus(p.size)
		}
		return p.from == a
	})
	a.wake()
}
