package producer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/pipeline"
)

// maxRecordBytes keeps a request below the 100 MiB that sarama sends and brokers accept.
const maxRecordBytes = 90 << 20

// Routing holds the config keys that say to which topic and partition an event goes.
type Routing struct {
	Topic template.Template `toml:"topic,required"`
	template.Clock
	TopicHeader     string `toml:"topic_header"`
	Partition       *int32 `toml:"partition" min:"0"`
	PartitionHeader string `toml:"partition_header"`
}

// Check reports a mistake in the keys.
func (r *Routing) Check() error {
	// Every event gets what the template's own text gives, so a sample event shows a mistake in that.
	b := pipeline.NewBatch()
	defer b.Release()
	sample := b.Add(nil)
	for _, name := range append(r.Topic.Names(), codec.TimestampHeader) {
		sample.SetHeader(name, []byte("0"))
	}
	name, err := r.Topic.Expander(r.Clock).Append(nil, sample)
	if err != nil || !client.ValidTopicName(name) {
		return pipeline.KeyErrorf("topic", "%q cannot name a topic: %s", r.Topic, client.TopicNameRule)
	}
	return nil
}

// OrderKey is the same for the events that are sure to share a partition, and for a topic's events that have no key.
func (r *Routing) OrderKey(e pipeline.Event) string {
	topic := slices.Clone(r.namedTopic(e))
	if topic == nil {
		topic, _ = r.Topic.Expander(r.Clock).Append(nil, e) // an event that names no topic is rejected
	}
	switch partition := r.namedPartition(e); {
	case partition != nil:
		return string(topic) + " partition " + string(partition)
	case r.Partition == nil && e.Header(codec.KeyHeader) != nil:
		return string(topic) + " key " + string(e.Header(codec.KeyHeader))
	}
	return string(topic)
}

// appendTopic adds the name of an event's topic to dst. It may not be a legal one.
func (r *Routing) appendTopic(dst []byte, expander *template.Expander, e pipeline.Event) ([]byte, error) {
	if named := r.namedTopic(e); named != nil {
		return append(dst, named...), nil
	}
	return expander.Append(dst, e)
}

func (r *Routing) illegalTopic() error {
	return fmt.Errorf("the event's headers or fields make %q an illegal name: %s", r.Topic, client.TopicNameRule)
}

// namedTopic returns the topic that an event's header names, or nil.
func (r *Routing) namedTopic(e pipeline.Event) []byte {
	if r.TopicHeader == "" {
		return nil
	}
	return e.Header(r.TopicHeader)
}

// namedPartition returns the partition that an event's header names, or nil.
func (r *Routing) namedPartition(e pipeline.Event) []byte {
	if r.PartitionHeader == "" {
		return nil
	}
	return e.Header(r.PartitionHeader)
}

// murmur2 is Java's partitioning by key. It is only ever given a key, and so keeps no state.
var murmur2 = sarama.NewMurmur2Partitioner("")

// route puts each pending record in the queue of its partition, or else rejects it or says why it has to wait.
func (p *Producer) route(ctx context.Context) {
	var (
		routing  = &p.config.Routing
		expander = routing.Topic.Expander(routing.Clock)
		now      = time.Now()
		// These are reused, so that no record allocates.
		name  []byte
		t     *topic
		key   sarama.ByteEncoder
		keyed = sarama.ProducerMessage{Key: &key}
	)
	for i := range p.records {
		r := &p.records[i]
		if !r.pending() {
			continue
		}
		if r.Size > maxRecordBytes {
			r.rejected = fmt.Sprintf("a record of about %d bytes is over the limit of %d MiB", r.Size, maxRecordBytes>>20)
			continue
		}

		var err error
		name, err = routing.appendTopic(name[:0], expander, r.event)
		if err != nil {
			r.rejected = err.Error()
			continue
		}
		if t == nil || t.name != string(name) {
			if !client.ValidTopicName(name) {
				r.rejected = routing.illegalTopic().Error()
				continue
			}
			t = p.lookUp(ctx, name, now)
		}

		r.topic = t
		r.partition = nil
		switch named := routing.namedPartition(r.event); {
		case t.err != nil:
			p.failRecord(r, t.err)
		case named != nil:
			p.routeByHeader(ctx, r, named, now)
		case routing.Partition != nil && *routing.Partition >= t.partitionCount():
			t.expire() // it may grow
			p.failRecord(r, fmt.Errorf("topic %s has no partition %d; correct the key partition", p.showTopic(t.name), *routing.Partition))
		case routing.Partition != nil:
			p.enqueue(r, *routing.Partition, now)
		case r.Key != nil:
			key = r.Key
			index, _ := murmur2.Partition(&keyed, t.partitionCount()) // bytes cannot fail to encode
			p.enqueue(r, index, now)
		default:
			p.enqueue(r, t.stickyPartition(p.attempt, now), now)
		}
	}
}

// routeByHeader routes a record to the partition that its header names.
func (p *Producer) routeByHeader(ctx context.Context, r *record, named []byte, now time.Time) {
	t := r.topic
	index, err := strconv.ParseUint(string(named), 10, 31)
	if err == nil && int32(index) >= t.partitionCount() {
		p.refresh(ctx, t) // it may have grown
	}
	switch {
	case t.err != nil:
		p.failRecord(r, t.err)
	case err != nil || int32(index) >= t.partitionCount():
		r.rejected = fmt.Sprintf("header %q is not a partition of topic %s, which has 0 to %d",
			p.config.Routing.PartitionHeader, t.name, t.partitionCount()-1)
	default:
		p.enqueue(r, int32(index), now)
	}
}

// enqueue puts a record in the queue of a partition of its topic, unless that waits for an earlier event.
func (p *Producer) enqueue(r *record, index int32, now time.Time) {
	part := r.topic.partitions[index]
	r.partition = part
	if part.isBlocked(now) {
		r.cause = part.blockedBy
		return
	}
	if len(part.queue) == 0 {
		p.active = append(p.active, part)
	}
	part.queue = append(part.queue, r)
}

// failRecord notes that a record's topic did not take it. That is the event's fault only if its headers gave a name
// that the brokers do not allow, such as that of one of their own topics.
func (p *Producer) failRecord(r *record, err error) {
	routing := &p.config.Routing
	if errors.Is(err, sarama.ErrInvalidTopic) && (len(routing.Topic.Names()) > 0 || routing.namedTopic(r.event) != nil) {
		r.rejected = fmt.Sprintf("the event's headers or fields make %q a name that Kafka refuses", routing.Topic)
	}
	r.cause = err
}

// stickyPartition returns the partition for an attempt's records that have no key. Each attempt gets the next one that
// works. But records that may have arrived already go to the same one again for a while, as its broker can drop a repeat.
func (t *topic) stickyPartition(attempt int, now time.Time) int32 {
	count := t.partitionCount()
	if t.stickyAttempt == attempt && t.sticky < count {
		return t.sticky
	}
	t.stickyAttempt = attempt
	t.sticky %= count
	last := t.partitions[t.sticky]
	mayRecover := last.failingSince.IsZero() || now.Sub(last.failingSince) < maxBlock
	if last.inDoubt() && mayRecover && t.leaders[t.sticky].Addr != "" {
		return t.sticky
	}
	for range count { // if none works, sending says why
		t.sticky = (t.sticky + 1) % count
		if t.leaders[t.sticky].Addr != "" && !t.partitions[t.sticky].isBlocked(now) {
			break
		}
	}
	return t.sticky
}
