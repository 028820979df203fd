package channel

import (
	"context"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
)

// origin is the [consumer.Origin] through which one partition fills a buffer. The buffer's lock guards it.
type origin struct {
	*buffer
	id   pipeline.ID
	next int64
	// uncommitted holds its spans that no take has committed.
	uncommitted map[*span]struct{}
	revoked     bool
}

func (o *origin) ID() pipeline.ID { return o.id }

func (o *origin) Send(ctx context.Context, b *pipeline.Batch, next int64) error {
	size := b.Size()
	o.mu.Lock()
	defer o.mu.Unlock()
	hasRoom := func() bool { return len(o.ready) == 0 || o.size.Plus(size).Within(readAhead) }
	if err := o.await(ctx, hasRoom); err != nil {
		b.Release()
		return err
	}
	if size.Events == 0 {
		b.Release()
	} else {
		o.lastSerial++
		fetched := &fetchedBatch{events: b, origin: o, serial: o.lastSerial, startOffset: o.next, uncommitted: size.Events}
		s := &span{fetchedBatch: fetched, size: size}
		o.uncommitted[s] = struct{}{}
		o.insert(s)
		o.broadcast()
	}
	o.next = max(o.next, next)
	return nil
}

func (o *origin) Skip(next int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next = max(o.next, next)
}

func (o *origin) Next() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.next
}

// Safe counts one offset for each event. Where a batch's offsets have gaps, that falls short of the first
// uncommitted event. It never lies beyond it.
func (o *origin) Safe() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	safe := o.next
	for s := range o.uncommitted {
		safe = min(safe, s.startOffset+int64(s.first))
	}
	return safe
}

func (o *origin) Wait(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.await(ctx, func() bool { return len(o.uncommitted) == 0 })
}

// Forget drops the events that no take has, as the partition's next owner reads them.
func (o *origin) Forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.revoked = true
	o.ready = slices.DeleteFunc(o.ready, func(s *span) bool {
		if s.origin == o {
			o.size = o.size.Minus(s.size)
		}
		return s.origin == o
	})
	o.broadcast()
}
