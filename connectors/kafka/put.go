package kafka

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice-stream/sluice/pipeline"
)

// producers lends a producer to each put that is under way. Puts then run side by side, and the one that is tried
// again still has the sequence numbers by which a broker knows a repeat.
type producers struct {
	model producer

	mu     sync.Mutex
	idle   []*producer
	closed bool
}

func (ps *producers) borrow() *producer {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	last := len(ps.idle) - 1
	if last < 0 {
		fresh := ps.model
		return &fresh
	}
	p := ps.idle[last]
	ps.idle = ps.idle[:last]
	return p
}

func (ps *producers) giveBack(p *producer) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.closed {
		p.disconnect()
	} else {
		ps.idle = append(ps.idle, p)
	}
}

func (ps *producers) close() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.idle {
		p.disconnect()
	}
	ps.idle, ps.closed = nil, true
}

// reservation is a put across its attempts. Kafka stores each partition's records by themselves, so a put that
// is given up may be stored in part.
type reservation struct {
	producers *producers

	// These are set from the first Commit until the put ends. left holds the events that have no outcome yet,
	// and places the index of each in the put.
	producer *producer
	left     *pipeline.Batch
	places   []int

	outcomes pipeline.Outcomes
}

// Commit returns once the brokers have acknowledged every event, or else every event that they can ever take.
func (r *reservation) Commit(ctx context.Context, put pipeline.Put) error {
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
func (r *reservation) begin(put pipeline.Put) {
	r.producer, r.left = r.producers.borrow(), pipeline.NewBatch()
	for _, b := range put.Batches {
		r.left.Append(b, 0, b.Len())
	}
	r.places = make([]int, r.left.Len())
	for i := range r.places {
		r.places[i] = i
	}
}

// write tries the events that are left, and fails if some still are.
func (r *reservation) write(ctx context.Context) error {
	err := r.producer.write(ctx, r.left)
	outcomes, partial := errors.AsType[*pipeline.Outcomes](err)
	if !partial {
		return err
	}
	for i, reason := range outcomes.Rejected {
		r.outcomes.Reject(r.places[i], reason)
	}
	left, places := pipeline.NewBatch(), r.places[:0]
	for e := range r.left.All() {
		if outcomes.Pending[e.Index()] {
			left.AddCopy(e)
			places = append(places, r.places[e.Index()])
		}
	}
	r.left.Release()
	r.left, r.places = left, places
	return outcomes.Cause
}

func (r *reservation) Rollback() {
	if r.left != nil {
		r.producers.giveBack(r.producer)
		r.left.Release()
		r.producer, r.left = nil, nil
	}
}
