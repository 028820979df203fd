package channel

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/producer"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// producerPool lends a producer to each put that is under way. Puts then run side by side, and the one that is tried
// again still has the sequence numbers by which a broker knows a repeat.
type producerPool struct {
	config producer.Config

	mu     sync.Mutex
	idle   []*producer.Producer
	closed bool
}

func (pool *producerPool) borrow() *producer.Producer {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	last := len(pool.idle) - 1
	if last < 0 {
		return producer.New(pool.config)
	}
	p := pool.idle[last]
	pool.idle = pool.idle[:last]
	return p
}

func (pool *producerPool) giveBack(p *producer.Producer) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed {
		p.Close()
	} else {
		pool.idle = append(pool.idle, p)
	}
}

func (pool *producerPool) close() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, p := range pool.idle {
		p.Close()
	}
	pool.idle = nil
	pool.closed = true
}

// reservation is a put across its attempts. Kafka stores each partition's records by themselves, so a put that
// is given up may be stored in part.
type reservation struct {
	producers *producerPool

	// These are set from the first Commit until the put ends. left holds the events that have no outcome yet,
	// and indexes the index of each in the put.
	producer *producer.Producer
	left     *pipeline.Batch
	indexes  []int

	outcomes pipeline.Outcomes
}

// Commit returns once the brokers have acknowledged every event, or else every event that they can ever take.
func (r *reservation) Commit(ctx context.Context, put transaction.Put) error {
	if len(r.outcomes.Rejected) > 0 && r.left == nil {
		return &r.outcomes
	}
	if r.left == nil {
		r.begin(put)
	}
	if err := r.write(ctx); err != nil {
		return err
	}
	r.Rollback()
	if len(r.outcomes.Rejected) == 0 && put.Safe != nil {
		put.Safe()
	}
	return r.outcomes.Err()
}

// begin joins the put's batches, so that they share a request.
func (r *reservation) begin(put transaction.Put) {
	r.producer = r.producers.borrow()
	r.left = pipeline.NewBatch()
	for _, b := range put.Batches {
		r.left.Append(b, 0, b.Len())
	}
	r.indexes = make([]int, r.left.Len())
	for i := range r.indexes {
		r.indexes[i] = i
	}
}

// write tries the events that are left, and fails if some still are.
func (r *reservation) write(ctx context.Context) error {
	err := r.producer.Write(ctx, r.left)
	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if !partial {
		return err
	}
	for i, reason := range outcomes.Rejected {
		r.outcomes.Reject(r.indexes[i], reason)
	}
	left := pipeline.NewBatch()
	indexes := r.indexes[:0]
	for e := range r.left.All() {
		if outcomes.Pending[e.Index()] {
			left.AddCopy(e)
			indexes = append(indexes, r.indexes[e.Index()])
		}
	}
	r.left.Release()
	r.left = left
	r.indexes = indexes
	return outcomes.Cause
}

// Rollback gives up the events that are left. Those that the brokers have taken stay.
func (r *reservation) Rollback() {
	if r.left != nil {
		r.producers.giveBack(r.producer)
		r.left.Release()
		r.producer = nil
		r.left = nil
	}
}
