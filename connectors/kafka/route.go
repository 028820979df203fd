package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/IBM/sarama"
)

const (
	// topicMaxAge is how long a topic's partitions and size limit are taken to stay the same.
	topicMaxAge = time.Minute
	// chunkBytes is just below Kafka's default limit for a batch of records.
	chunkBytes = 1_000_000
	// maxRecordBytes keeps a request below the 100 MiB that sarama sends and brokers accept.
	maxRecordBytes = 90 << 20
)

// topic is what a producer knows of one.
type topic struct {
	name  string
	lanes []*lane // by partition

	// The latest lookup: in which attempt and when it was, how many partitions it found, and why it failed.
	attempt    int
	seen       time.Time
	partitions int32
	err        error
	leaders    []leader
	// failing says that the latest write could not look it up.
	failing bool

	// keyless is where records without a key go, as chosen in attempt keylessIn.
	keyless   int32
	keylessIn int
}

// murmur2 is Java's partitioning by key. It is only ever given a key, and so keeps no state.
var murmur2 = sarama.NewMurmur2Partitioner("")

// route puts each pending record in the lane of its partition, or rejects or postpones it.
func (p *producer) route(ctx context.Context) {
	var (
		expander = p.Topic.Expander(p.Clock)
		now      = time.Now()
		name     []byte
		t        *topic
		key      sarama.ByteEncoder
		keyed    = sarama.ProducerMessage{Key: &key}
	)
	for i := range p.records {
		r := &p.records[i]
		if !r.pending() {
			continue
		}
		if r.size > maxRecordBytes {
			r.rejected = fmt.Sprintf("a record of about %d bytes is over the limit of %d MiB", r.size, maxRecordBytes>>20)
			continue
		}
		var err error
		if named := p.namedTopic(r); named != nil {
			name = append(name[:0], named...)
		} else if name, err = expander.Append(name[:0], r.event); err != nil {
			r.rejected = err.Error()
			continue
		}
		if t == nil || t.name != string(name) {
			if !legalTopic(name) {
				r.rejected = fmt.Sprintf("the event's headers make %q an illegal name: %s", p.Topic, topicRule)
				continue
			}
			t = p.lookUp(ctx, name, now)
		}
		r.topic = t
		r.lane = nil
		var index int32
		switch named := p.namedPartition(r); {
		case t.err != nil:
			p.refuse(r, t.err)
			continue
		case named != nil:
			if index = p.parsePartition(ctx, r, t, named); index < 0 {
				continue
			}
		case p.Partition != nil && *p.Partition >= t.partitions:
			t.seen = time.Time{} // it may grow
			p.refuse(r, fmt.Errorf("topic %s has no partition %d; correct the key partition", p.showTopic(t.name), *p.Partition))
			continue
		case p.Partition != nil:
			index = *p.Partition
		case r.Key != nil:
			key = r.Key
			index, _ = murmur2.Partition(&keyed, t.partitions) // bytes cannot fail to encode
		default:
			index = p.keylessPartition(t, now)
		}
		l := t.lanes[index]
		r.lane = l
		if now.Before(l.awaitedUntil) {
			r.cause = l.cause
			continue
		}
		if len(l.queue) == 0 {
			p.busy = append(p.busy, l)
		}
		l.queue = append(l.queue, r)
	}
}

// refuse settles a record whose topic does not take it. That is the event's fault only if its headers gave a name
// that the brokers do not allow, such as that of one of their own topics.
func (p *producer) refuse(r *record, err error) {
	if errors.Is(err, sarama.ErrInvalidTopic) && (len(p.Topic.Headers()) > 0 || p.namedTopic(r) != nil) {
		r.rejected = fmt.Sprintf("the event's headers make %q a name that Kafka refuses", p.Topic)
	}
	r.cause = err
}

func (p *producer) lookUp(ctx context.Context, name []byte, now time.Time) *topic {
	t := p.topics[string(name)]
	if t == nil {
		t = &topic{name: string(name), keyless: rand.Int32N(1 << 20)}
		p.topics[t.name] = t
	}
	if now.Sub(t.seen) > topicMaxAge {
		p.refresh(ctx, t)
	}
	return t
}

// refresh asks for a topic's partitions and their leaders, once in an attempt at most.
func (p *producer) refresh(ctx context.Context, t *topic) {
	if t.attempt == p.attempt {
		return
	}
	t.attempt, t.seen = p.attempt, time.Time{}
	layouts, err := p.client.describe(ctx, t.name)
	if err == nil {
		err = layouts[t.name].err
	}
	if err == nil && p.verbatim {
		err = p.client.refuseCompacted(ctx, t.name)
	}
	if err != nil {
		t.err = fmt.Errorf("look up topic %s: %w", p.showTopic(t.name), err)
		return
	}
	t.seen = time.Now()
	t.err = nil
	t.leaders = layouts[t.name].leaders
	t.partitions = int32(len(t.leaders))
	for i := len(t.lanes); i < len(t.leaders); i++ {
		t.lanes = append(t.lanes, &lane{partition: partition{t.name, int32(i)}})
	}
	for _, l := range t.lanes {
		l.limit = chunkBytes
	}
}

func (p *placement) namedTopic(r *record) []byte {
	if p.TopicHeader == "" {
		return nil
	}
	return r.event.Header(p.TopicHeader)
}

func (p *placement) namedPartition(r *record) []byte {
	if p.PartitionHeader == "" {
		return nil
	}
	return r.event.Header(p.PartitionHeader)
}

// parsePartition returns the partition that a record's header names, or settles the record and returns -1.
func (p *producer) parsePartition(ctx context.Context, r *record, t *topic, named []byte) int32 {
	index, err := strconv.ParseUint(string(named), 10, 31)
	if err == nil && int32(index) >= t.partitions {
		p.refresh(ctx, t) // it may have grown
	}
	switch {
	case t.err != nil:
		p.refuse(r, t.err)
	case err != nil || int32(index) >= t.partitions:
		r.rejected = fmt.Sprintf("header %q is not a partition of topic %s, which has 0 to %d", p.PartitionHeader, t.name, t.partitions-1)
	default:
		return int32(index)
	}
	return -1
}

// keylessPartition gives each batch the next partition that works. A batch that may have arrived already goes to the
// same one again for a while, as its broker can tell.
func (p *producer) keylessPartition(t *topic, now time.Time) int32 {
	if t.keylessIn == p.attempt && t.keyless < t.partitions {
		return t.keyless
	}
	t.keylessIn = p.attempt
	t.keyless %= t.partitions
	last := t.lanes[t.keyless]
	patient := last.failingSince.IsZero() || now.Sub(last.failingSince) < maxAwait
	if last.inDoubt() && patient && t.leaders[t.keyless].addr != "" {
		return t.keyless
	}
	for range t.partitions { // if none works, sending says why
		t.keyless = (t.keyless + 1) % t.partitions
		if t.leaders[t.keyless].addr != "" && !now.Before(t.lanes[t.keyless].awaitedUntil) {
			break
		}
	}
	return t.keyless
}
