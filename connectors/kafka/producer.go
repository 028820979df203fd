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

var errNoProducerID = errors.New("get a producer id")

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
	// postpones lets events wait while those of other topics and partitions go on. A channel has no way to do that.
	postpones bool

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
	// awaiting holds the lanes that wait for a postponed event, by its id.
	awaiting map[pipeline.ID]*lane
}

// write has the contract of [pipeline.Sink].
func (p *producer) write(ctx context.Context, b *pipeline.Batch) error {
	p.connect()
	p.arena.reset()
	p.records = slices.Grow(p.records[:0], b.Len())[:b.Len()]
	defer clear(p.records)
	now := time.Now().UnixMilli()
	for e := range b.All() {
		p.encode(&p.records[e.Index()], e, now, &p.arena)
	}
	p.admitAwaited()
	backoff := pipeline.Backoff{Min: 50 * time.Millisecond}
	for left := attempts - 1; ; left-- {
		p.try(ctx)
		if left == 0 || !p.worthRetrying() || backoff.Wait(ctx) != nil {
			return p.outcomes(ctx)
		}
	}
}

// try makes one attempt at the pending records.
func (p *producer) try(ctx context.Context) {
	p.attempt++
	if len(p.topics) > maxTopics || slices.ContainsFunc(p.busy, (*lane).wornOut) {
		p.topics, p.hasID = map[string]*topic{}, false
	}
	p.busy = p.busy[:0]
	p.route(ctx)
	if len(p.busy) == 0 {
		return
	}
	if err := p.register(ctx); err != nil {
		for _, l := range p.busy {
			l.postpone(err)
		}
		return
	}
	p.deliver(ctx)
}

func (p *producer) register(ctx context.Context) error {
	if p.hasID {
		return nil
	}
	var answer *sarama.InitProducerIDResponse
	err := p.client.callAny(ctx, func(b *sarama.Broker) (err error) {
		answer, err = b.InitProducerID(&sarama.InitProducerIDRequest{Version: 2})
		return err
	})
	if err == nil {
		err = failure(answer.Err)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoProducerID, err)
	}
	p.id = answer.ProducerID
	p.hasID = true
	return nil
}

func (p *producer) connect() {
	if p.topics == nil {
		p.topics = map[string]*topic{}
		p.awaiting = map[pipeline.ID]*lane{}
	}
	if p.client == nil {
		p.client = p.newClient(maxSilence)
		p.client.creates = true
	}
}

func (p *producer) disconnect() {
	if p.client != nil {
		p.client.close()
		p.client = nil
	}
}
