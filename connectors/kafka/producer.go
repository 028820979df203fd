package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// attempts is how often one write tries, so that a new topic or leader is not reported as a fault.
	attempts = 5
	// maxTopics bounds the topics that a producer remembers. Past it, it starts afresh.
	maxTopics = 10_000
)

// packing holds the keys that say how records are packed.
type packing struct {
	Compression string `toml:"compression" default:"none" enum:"none,gzip,snappy,lz4,zstd"`
}

// producer writes batches idempotently, with every in-sync replica's acknowledgement. Fill the first block of
// fields, then write one batch at a time.
//
// It builds its own requests. sarama's producer takes several times the CPU, goes on reading events after a timeout,
// and fails small events along with a large one.
type producer struct {
	*cluster
	*codec
	*placement
	*packing

	client *client // nil until it is needed
	// id is what the brokers know this producer by, if hasID. It outlives clients, as the lanes do.
	id     int64
	hasID  bool
	topics map[string]*topic
	// attempt counts the attempts of all writes.
	attempt int

	records []record
	arena   arena
	busy    []*lane // those with records in this attempt
}

// write has the contract of [pipeline.Sink].
func (p *producer) write(ctx context.Context, b *pipeline.Batch) error {
	if err := p.connect(); err != nil {
		return err
	}
	untie := context.AfterFunc(ctx, p.client.hangUp)
	defer func() {
		if !untie() {
			p.disconnect()
		}
	}()

	p.arena.reset()
	p.records = slices.Grow(p.records[:0], b.Len())[:b.Len()]
	defer clear(p.records)
	now := time.Now().UnixMilli()
	for e := range b.All() {
		p.encode(&p.records[e.Index()], e, now, &p.arena)
	}
	backoff := pipeline.Backoff{Min: 50 * time.Millisecond}
	for left := attempts - 1; ; left-- {
		p.try()
		if left == 0 || p.settled() || backoff.Wait(ctx) != nil {
			return p.outcomes(ctx)
		}
	}
}

func (p *producer) settled() bool {
	for i := range p.records {
		if p.records[i].pending() {
			return false
		}
	}
	return true
}

// try makes one attempt at the pending records.
func (p *producer) try() {
	p.attempt++
	if len(p.topics) > maxTopics || slices.ContainsFunc(p.busy, (*lane).wornOut) {
		p.topics, p.hasID = map[string]*topic{}, false
	}
	p.busy = p.busy[:0]
	p.route()
	if len(p.busy) == 0 {
		return
	}
	if err := p.register(); err != nil {
		for _, l := range p.busy {
			l.postpone(err)
		}
		return
	}
	p.deliver()
}

func (p *producer) register() error {
	if p.hasID {
		return nil
	}
	answer, err := p.client.InitProducerID()
	if err == nil {
		err = failure(answer.Err)
	}
	if err != nil {
		return fmt.Errorf("get a producer id: %w", err)
	}
	p.id, p.hasID = answer.ProducerID, true
	return nil
}

func (p *producer) outcomes(ctx context.Context) error {
	var outcomes pipeline.Outcomes
	for i := range p.records {
		switch r := &p.records[i]; {
		case r.rejected != "":
			outcomes.Reject(i, r.rejected)
		case r.pending():
			outcomes.Retry(i, r.cause)
		}
	}
	if outcomes.Cause != nil && ctx.Err() != nil {
		outcomes.Cause = fmt.Errorf("%w: %w", context.Cause(ctx), outcomes.Cause)
	}
	if errors.Is(outcomes.Cause, sarama.ErrOutOfBrokers) {
		outcomes.Cause = fmt.Errorf("brokers %v: %w", p.Brokers, outcomes.Cause)
	}
	if len(outcomes.Pending) == len(p.records) {
		return outcomes.Cause
	}
	return outcomes.Err()
}

func (p *producer) connect() (err error) {
	if p.topics == nil {
		p.topics = map[string]*topic{}
	}
	if p.client == nil {
		p.client, err = p.newClient(func(config *sarama.Config) {
			config.Metadata.AllowAutoTopicCreation = true // the brokers decide
		})
	}
	return err
}

func (p *producer) disconnect() {
	if p.client != nil {
		p.client.close()
		p.client = nil
	}
}
