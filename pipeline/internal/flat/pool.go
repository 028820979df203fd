package flat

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
	b.pool = pool
	b.base = RandomID()
	b.anyChannel = true
	return b
}

// New returns an empty batch.
func New() *Batch { return pooled(&growing) }

// NewFor returns an empty batch with room for events of about this size, to be kept for a while.
func NewFor(size Size) *Batch {
	if size.Bytes > maxPooledData {
		return &Batch{data: make([]byte, 0, size.Bytes), base: RandomID(), anyChannel: true}
	}
	class := bits.Len64(uint64(max(size.Bytes, 1) - 1))
	b := pooled(&sized[class])
	b.data = slices.Grow(b.data, 1<<class)
	b.events = slices.Grow(b.events, size.Events)
	return b
}

// Release gives the batch back to its pool, if it has one.
func (b *Batch) Release() {
	switch pool := b.pool; {
	case pool == &views:
		*b = Batch{events: b.events[:0]}
		pool.Put(b)
	case pool != nil && cap(b.data) <= maxPooledData:
		if b.hasDrafts {
			b.drafts.Reset()
		}
		*b = Batch{
			data: b.data[:0], headers: b.headers[:0], events: b.events[:0],
			original: b.original, scratch: b.scratch, places: b.places, drafts: b.drafts,
		}
		pool.Put(b)
	}
}

// Pin makes Release do nothing.
func (b *Batch) Pin() { b.pool = nil }
