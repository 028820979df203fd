package channel

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/consumer"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var (
	// readAhead is how much a buffer holds for takes before its consumer has to wait.
	readAhead = pipeline.Size{Events: 20_000, Bytes: 16 << 20}
	batchSize = pipeline.Size{Events: 1000, Bytes: 1 << 20}
)

// buffer is the [consumer.Receiver] of a channel. It hands the events out as takes.
type buffer struct {
	log  *slog.Logger
	lost atomic.Int64

	mu sync.Mutex
	// changed is closed at the next change, if anybody is waiting for one.
	changed chan struct{}
	// ready holds the spans that no take has, in the order in which they were read, and size measures them.
	ready []*span
	size  pipeline.Size
	// lastSerial is that of the latest batch.
	lastSerial int64
}

// fetchedBatch is a batch as it was read from one partition.
type fetchedBatch struct {
	events *pipeline.Batch
	origin *origin
	serial int64
	// startOffset is at or before the offset of its first event.
	startOffset int64
	// uncommitted counts its events that no take has committed.
	uncommitted int
}

// span is a run of a fetched batch's events, from the index first on.
type span struct {
	*fetchedBatch
	first int
	size  pipeline.Size
}

func (s *span) compare(other *span) int {
	return cmp.Or(cmp.Compare(s.serial, other.serial), cmp.Compare(s.first, other.first))
}

func (*buffer) BatchSize() pipeline.Size { return batchSize }

func (b *buffer) Origin(key string) consumer.Origin {
	return &origin{buffer: b, id: pipeline.DeriveID("kafka channel", key), uncommitted: map[*span]struct{}{}}
}

func (b *buffer) Lose(events int, why string) {
	b.lost.Add(int64(events))
	b.log.Warn("events are lost", "events", events, "cause", why)
}

// Settle has nothing to wait for: a channel is closed after its takes have ended, and the topic keeps the rest.
func (*buffer) Settle() {}

// await waits until done is true or ctx ends. It is called with mu held, which it lets go of meanwhile.
func (b *buffer) await(ctx context.Context, done func() bool) error {
	for !done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
	return nil
}

// broadcast wakes all who await a change.
func (b *buffer) broadcast() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// insert puts a span in its place among the ready ones.
func (b *buffer) insert(s *span) {
	i, _ := slices.BinarySearchFunc(b.ready, s, (*span).compare)
	b.ready = slices.Insert(b.ready, i, s)
	b.size = b.size.Plus(s.size)
}

func (b *buffer) take(ctx context.Context, limit pipeline.Size) (transaction.Take, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.await(ctx, func() bool { return len(b.ready) > 0 }); err != nil {
		return nil, err
	}
	t := &take{buffer: b, batch: pipeline.NewBatch()}
	for len(b.ready) > 0 {
		head := b.ready[0]
		fit := head.events.Fit(head.first, limit.Min(head.size))
		if fit.Events == 0 && len(t.spans) > 0 {
			break
		}
		if fit.Events == 0 { // a take has at least one event, however large
			fit = pipeline.Size{Events: 1, Bytes: head.events.At(head.first).Bytes()}
		}
		s := b.removeFront(fit)
		t.batch.Append(s.events, s.first, s.first+fit.Events)
		t.spans = append(t.spans, s)
		limit = limit.Minus(fit)
	}
	b.broadcast()
	return t, nil
}

// removeFront removes the start of the first ready span, or all of it.
func (b *buffer) removeFront(size pipeline.Size) *span {
	head := b.ready[0]
	b.size = b.size.Minus(size)
	if size.Events == head.size.Events {
		b.ready[0] = nil
		b.ready = b.ready[1:]
		return head
	}
	front := &span{head.fetchedBatch, head.first, size}
	front.origin.uncommitted[front] = struct{}{}
	head.first += size.Events
	head.size = head.size.Minus(size)
	return front
}

// take is a copy of some spans.
type take struct {
	buffer *buffer
	batch  *pipeline.Batch
	spans  []*span // nil once it has ended
}

func (t *take) Batch() *pipeline.Batch { return t.batch }

func (t *take) Oldest() time.Time { return time.Time{} }

func (t *take) Commit([]transaction.Bookmark) {
	t.end(func(s *span) {
		delete(s.origin.uncommitted, s)
		s.uncommitted -= s.size.Events
		if s.uncommitted == 0 {
			s.events.Release()
		}
	})
}

func (t *take) Rollback() { t.end(t.buffer.insert) }

// end calls finish for each span, except those of a revoked partition: its next owner reads them again.
func (t *take) end(finish func(*span)) {
	t.buffer.mu.Lock()
	defer t.buffer.mu.Unlock()
	if t.spans == nil {
		return
	}
	for _, s := range t.spans {
		if !s.origin.revoked {
			finish(s)
		}
	}
	t.spans = nil
	t.batch.Release()
	t.buffer.broadcast()
}
