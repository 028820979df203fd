package kafka

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	// readAhead is how much an inbox holds for takes before its consumer has to wait.
	readAhead = pipeline.Size{Events: 20_000, Bytes: 16 << 20}
	loadSize  = pipeline.Size{Events: 1000, Bytes: 1 << 20}
)

// inbox is the receiver of a channel's consumer. It hands the events out as takes.
type inbox struct {
	log  *slog.Logger
	lost atomic.Int64

	mu sync.Mutex
	// changed is closed at the next change, if anybody is waiting for one.
	changed chan struct{}
	// ready holds the pieces that no take has, in the order in which they were read, and size measures them.
	ready []*piece
	size  pipeline.Size
	loads int64
}

// load is a batch as it was read from one partition.
type load struct {
	batch  *pipeline.Batch
	from   *assignment
	serial int64
	// start is at or before the offset of its first event.
	start       int64
	uncommitted int
}

// piece is a run of a load's events.
type piece struct {
	*load
	first int
	size  pipeline.Size
}

func (p *piece) compare(q *piece) int {
	return cmp.Or(cmp.Compare(p.serial, q.serial), cmp.Compare(p.first, q.first))
}

func newInbox(log *slog.Logger) *inbox { return &inbox{log: log} }

func (*inbox) BatchSize() pipeline.Size { return loadSize }

func (in *inbox) Origin(key string) stream {
	return &assignment{inbox: in, id: pipeline.DeriveID("kafka channel", key), open: map[*piece]struct{}{}}
}

func (in *inbox) Lose(events int, why string) {
	in.lost.Add(int64(events))
	in.log.Warn("events are lost", "events", events, "cause", why)
}

// Settle has nothing to wait for: a channel is closed after its takes have ended, and the topic keeps the rest.
func (*inbox) Settle() {}

// await waits until done is true or ctx ends. It is called with mu held, which it lets go of meanwhile.
func (in *inbox) await(ctx context.Context, done func() bool) error {
	for !done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if in.changed == nil {
			in.changed = make(chan struct{})
		}
		changed := in.changed
		in.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		in.mu.Lock()
	}
	return nil
}

func (in *inbox) wake() {
	if in.changed != nil {
		close(in.changed)
		in.changed = nil
	}
}

// offer puts a piece in its place among the ready ones.
func (in *inbox) offer(p *piece) {
	i, _ := slices.BinarySearchFunc(in.ready, p, (*piece).compare)
	in.ready, in.size = slices.Insert(in.ready, i, p), in.size.Plus(p.size)
}

func (in *inbox) take(ctx context.Context, limit pipeline.Size) (pipeline.Take, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := in.await(ctx, func() bool { return len(in.ready) > 0 }); err != nil {
		return nil, err
	}
	t := &take{inbox: in, batch: pipeline.NewBatch()}
	for len(in.ready) > 0 {
		head := in.ready[0]
		fit := head.batch.Fit(head.first, limit.Min(head.size))
		if fit.Events == 0 && len(t.pieces) > 0 {
			break
		} else if fit.Events == 0 {
			fit = pipeline.Size{Events: 1, Bytes: head.batch.At(head.first).Bytes()}
		}
		p := in.cut(fit)
		t.batch.Append(p.batch, p.first, p.first+fit.Events)
		t.pieces, limit = append(t.pieces, p), limit.Minus(fit)
	}
	in.wake()
	return t, nil
}

// cut takes the start of the first ready piece, or all of it.
func (in *inbox) cut(size pipeline.Size) *piece {
	head := in.ready[0]
	in.size = in.size.Minus(size)
	if size.Events == head.size.Events {
		in.ready[0], in.ready = nil, in.ready[1:]
		return head
	}
	p := &piece{head.load, head.first, size}
	p.from.open[p] = struct{}{}
	head.first, head.size = head.first+size.Events, head.size.Minus(size)
	return p
}

// take is a copy of some pieces.
type take struct {
	inbox  *inbox
	batch  *pipeline.Batch
	pieces []*piece // nil once it has ended
}

func (t *take) Batch() *pipeline.Batch { return t.batch }

func (t *take) Oldest() time.Time { return time.Time{} }

func (t *take) Commit([]pipeline.Bookmark) {
	t.end(func(p *piece) {
		delete(p.from.open, p)
		if p.uncommitted -= p.size.Events; p.uncommitted == 0 {
			p.batch.Release()
		}
	})
}

func (t *take) Rollback() { t.end(t.inbox.offer) }

// end settles the pieces, except those of a revoked assignment: the partition's next owner reads them again.
func (t *take) end(settle func(*piece)) {
	t.inbox.mu.Lock()
	defer t.inbox.mu.Unlock()
	if t.pieces == nil {
		return
	}
	for _, p := range t.pieces {
		if !p.from.revoked {
			settle(p)
		}
	}
	t.pieces = nil
	t.batch.Release()
	t.inbox.wake()
}
