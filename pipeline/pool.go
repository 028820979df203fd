package pipeline

import (
	"math/bits"
	"slices"
	"sync"
)

// Batches are pooled apart by size, so that a few events never hold on to a large buffer, and many never have to
// grow a small one. One above maxPooledData is left to the collector.
const (
	maxPooledBits = 24
	maxPooledData = 1 << maxPooledBits
)

var (
	growing, views sync.Pool
	sized          [maxPooledBits + 1]sync.Pool // by the power of two that their data can hold
)

func pooled(pool *sync.Pool) *Batch {
	b, ok := pool.Get().(*Batch)
	if !ok {
		b = new(Batch)
	}
	b.pool, b.base, b.learning = pool, RandomID(), true
	return b
}

// NewBatch returns an empty batch.
func NewBatch() *Batch { return pooled(&growing) }

// NewBatchFor returns an empty batch with room for events of about this size, to be kept for a while.
func NewBatchFor(size Size) *Batch {
	if size.Bytes > maxPooledData {
		return &Batch{data: make([]byte, 0, size.Bytes), base: RandomID(), learning: true}
	}
	class := bits.Len64(uint64(max(size.Bytes, 1) - 1))
	b := pooled(&sized[class])
	b.data, b.events = slices.Grow(b.data, 1<<class), slices.Grow(b.events, size.Events)
	return b
}

// Release recycles the batch. Only its owner may call it, and nothing read from it may be used afterwards.
// A batch that is never released is simply collected.
func (b *Batch) Release() {
	switch pool := b.pool; {
	case pool == &views:
		*b = Batch{events: b.events[:0]}
		pool.Put(b)
	case pool != nil && cap(b.data) <= maxPooledData:
		*b = Batch{data: b.data[:0], headers: b.headers[:0], events: b.events[:0], spare: b.spare, places: b.places}
		pool.Put(b)
	}
}

// Pin makes Release do nothing, for a borrower that cannot tell when it will stop reading.
func (b *Batch) Pin() { b.pool = nil }
