package queue

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Memory is a channel that keeps its events in memory. It is the one part of this package that locks.
type Memory struct {
	mu       sync.Mutex
	room     Room
	queue    Queue
	receipts Receipts
	held     pipeline.Size // queued and taken
	next     uint64
}

// NewMemory returns an empty channel.
func NewMemory(capacity pipeline.Size) *Memory { return &Memory{room: Room{Capacity: capacity}} }

// Resize changes the capacity. Events above it stay.
func (m *Memory) Resize(capacity pipeline.Size) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.room.Capacity = capacity
	m.room.Wake()
}

// Reserve implements [transaction.Channel].
func (m *Memory) Reserve(ctx context.Context, size pipeline.Size) (transaction.Reservation, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.room.Reserve(ctx, &m.mu, size, func() pipeline.Size { return m.held }); err != nil {
		return nil, err
	}
	return &memoryPut{m, size}, nil
}

type memoryPut struct {
	*Memory
	reserved pipeline.Size
}

// Commit copies the events, which leaves behind the bytes that filters replaced or that go to other channels.
func (p *memoryPut) Commit(_ context.Context, put transaction.Put) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	events := Range{p.next, p.next}
	now := time.Now()
	for _, b := range put.Batches {
		p.held = p.held.Plus(p.queue.Add(b, events.To, now))
		events.To += uint64(b.Len())
	}
	p.next = events.To
	p.receipts.Add(events, put.Safe)
	p.room.Free(&p.reserved)
	return nil
}

func (p *memoryPut) Rollback() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.room.Free(&p.reserved)
}

// Take implements [transaction.Channel].
func (m *Memory) Take(ctx context.Context, limit pipeline.Size) (transaction.Take, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue.limit = limit // sizes the chunks of the events that arrive during the wait
	if err := m.room.Until(ctx, &m.mu, func() bool { return m.queue.Size().Events > 0 }); err != nil {
		return nil, err
	}
	return memoryTake{m.queue.Take(limit), m}, nil
}

type memoryTake struct {
	*Take
	from *Memory
}

func (t memoryTake) Commit([]transaction.Bookmark) { t.Postpone(nil, nil) }

func (t memoryTake) Postpone(indexes []int, _ []transaction.Bookmark) {
	m := t.from
	m.mu.Lock()
	defer m.mu.Unlock()
	committed, size := m.queue.Commit(t.Take, indexes)
	m.held = m.held.Minus(size)
	for _, r := range committed {
		m.receipts.Settle(r)
	}
	m.room.Wake()
}

// Resume implements [Resumer].
func (m *Memory) Resume() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue.Resume()
	m.room.Wake()
}

func (t memoryTake) Rollback() {
	t.from.mu.Lock()
	defer t.from.mu.Unlock()
	t.from.queue.Rollback(t.Take)
	t.from.room.Wake()
}

// Backlog implements [transaction.Channel].
func (m *Memory) Backlog() transaction.Backlog {
	m.mu.Lock()
	defer m.mu.Unlock()
	return transaction.Backlog{Size: m.held, Oldest: m.queue.Oldest()}
}

// Drain implements [transaction.Channel].
func (m *Memory) Drain(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.room.Until(ctx, &m.mu, func() bool { return m.held.Events == 0 })
}
