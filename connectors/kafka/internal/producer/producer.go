// Package producer writes batches of events to Kafka, for the sink and the channel. It writes idempotently, and waits
// for the acknowledgement of every in-sync replica.
//
// A write encodes each event as a record, routes the record to the queue of its partition, and sends the queues to
// their leaders. It makes a few attempts, and then says which events were delivered, which must wait, and which Kafka
// can never take.
//
// The package builds its own requests. sarama's producer takes several times the CPU, goes on reading events after a
// timeout, and fails small events along with a large one.
//
// A [Producer] has no locks, as it serves one write at a time. A write starts a goroutine for each leader, and returns
// after they have ended. Between writes, only the producer's client may have goroutines.
package producer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// attemptsPerWrite is more than one, so that a new topic or leader is not reported as a fault.
	attemptsPerWrite = 5
	// maxTopics bounds the topics that a producer remembers. Past it, the producer starts afresh.
	maxTopics = 10_000
)

var errNoProducerID = errors.New("get a producer id")

// Config is what a producer is made from.
type Config struct {
	Cluster     *client.Cluster
	Codec       *codec.Codec
	Routing     Routing
	Compression Compression
	// Postpone lets events wait while those of other topics and partitions go on. A channel has no way to do that.
	Postpone bool
	// RefuseCompacted keeps events out of a compacted topic, which would drop some of a channel's unread.
	RefuseCompacted bool
}

// Producer writes one batch at a time.
type Producer struct {
	config Config

	client *client.Client // nil until it is needed
	// id is what the brokers know this producer by, if hasID. It outlives clients, as the sequence numbers do.
	id     int64
	hasID  bool
	topics map[string]*topic
	// attempt counts the attempts of all writes.
	attempt int

	// records has an element for each event of the write that is under way.
	records []record
	arena   codec.Arena
	// active holds the partitions that have records in this attempt.
	active []*partition
	// blocked holds the partitions that wait for a postponed event, by the event's id.
	blocked map[pipeline.ID]*partition
}

// record is an event on its way to a partition.
type record struct {
	codec.Record
	event pipeline.Event

	// topic and partition are where the latest attempt routed the record, as far as it came.
	topic     *topic
	partition *partition

	delivered bool
	// rejected says why Kafka can never take the record.
	rejected string
	// cause says why a record that is neither delivered nor rejected has to wait.
	cause error
}

func (r *record) pending() bool { return !r.delivered && r.rejected == "" }

// New returns a producer that connects at its first write.
func New(config Config) *Producer {
	return &Producer{config: config, topics: map[string]*topic{}, blocked: map[pipeline.ID]*partition{}}
}

// Write has the contract of [pipeline.Sink].
func (p *Producer) Write(ctx context.Context, b *pipeline.Batch) error {
	if p.client == nil {
		p.client = client.New(p.config.Cluster, client.Options{Timeout: client.MaxTimeout, CreateTopics: true})
	}
	p.encode(b)
	defer clear(p.records)
	p.unblock()
	backoff := pipeline.Backoff{Min: 50 * time.Millisecond}
	for attempt := 1; ; attempt++ {
		p.try(ctx)
		if attempt == attemptsPerWrite || !p.worthRetrying() || backoff.Wait(ctx) != nil {
			return p.outcomes(ctx)
		}
	}
}

// Close closes the connections. A later write makes new ones.
func (p *Producer) Close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}

// encode fills p.records, which the previous write has left zero.
func (p *Producer) encode(b *pipeline.Batch) {
	p.arena.Reset()
	p.records = slices.Grow(p.records[:0], b.Len())[:b.Len()]
	now := time.Now().UnixMilli()
	for e := range b.All() {
		r := &p.records[e.Index()]
		r.event = e
		p.config.Codec.Encode(&r.Record, e, now, &p.arena)
	}
}

// try makes one attempt at the pending records.
func (p *Producer) try(ctx context.Context) {
	p.attempt++
	if len(p.topics) > maxTopics || slices.ContainsFunc(p.active, (*partition).epochsExhausted) {
		p.topics = map[string]*topic{}
		p.hasID = false
	}
	p.active = p.active[:0]
	p.route(ctx)
	if len(p.active) == 0 {
		return
	}
	if err := p.initProducerID(ctx); err != nil {
		for _, part := range p.active {
			part.failQueue(err)
		}
		return
	}
	p.send(ctx)
}

// initProducerID gets an id from the brokers, unless the producer has one.
func (p *Producer) initProducerID(ctx context.Context) error {
	if p.hasID {
		return nil
	}
	var response *sarama.InitProducerIDResponse
	err := p.client.CallAny(ctx, func(b *sarama.Broker) (err error) {
		response, err = b.InitProducerID(&sarama.InitProducerIDRequest{Version: 2})
		return err
	})
	if err == nil {
		err = client.ErrorOf(response.Err)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoProducerID, err)
	}
	p.id = response.ProducerID
	p.hasID = true
	return nil
}
