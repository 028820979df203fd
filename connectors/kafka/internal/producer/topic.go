package producer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// metadataMaxAge is how long a topic's partitions and size limit are taken to stay the same.
	metadataMaxAge = time.Minute
	// defaultBatchBytes is just below Kafka's default limit for a record batch.
	defaultBatchBytes = 1_000_000
)

var errCompacted = errors.New("it is compacted, so Kafka would drop a channel's events unread; set its cleanup.policy to delete")

// topic is a producer's state for one topic.
type topic struct {
	name string
	// partitions never shrinks, so it may be longer than leaders after the topic was made again.
	partitions []*partition

	// These are from the latest lookup of the topic's metadata. refreshed is zero if that has to be repeated.
	lookupAttempt int
	refreshed     time.Time
	leaders       []client.Leader
	err           error
	// failing says that the latest write could not look the topic up.
	failing bool

	// sticky is the partition for records without a key, as chosen in stickyAttempt.
	sticky        int32
	stickyAttempt int
}

func (t *topic) partitionCount() int32 { return int32(len(t.leaders)) }

// expire makes the next attempt ask for the topic's metadata again.
func (t *topic) expire() { t.refreshed = time.Time{} }

// lookUp returns a topic, whose metadata it refreshes if that is old.
func (p *Producer) lookUp(ctx context.Context, name []byte, now time.Time) *topic {
	t := p.topics[string(name)]
	if t == nil {
		t = &topic{name: string(name), sticky: rand.Int32N(1 << 20)}
		p.topics[t.name] = t
	}
	if now.Sub(t.refreshed) > metadataMaxAge {
		p.refresh(ctx, t)
	}
	return t
}

// refresh asks for a topic's partitions and their leaders, once in an attempt at most.
func (p *Producer) refresh(ctx context.Context, t *topic) {
	if t.lookupAttempt == p.attempt {
		return
	}
	t.lookupAttempt = p.attempt
	leaders, err := p.findLeaders(ctx, t.name)
	if err != nil {
		t.expire()
		t.err = fmt.Errorf("look up topic %s: %w", p.showTopic(t.name), err)
		return
	}
	t.refreshed = time.Now()
	t.err = nil
	t.leaders = leaders
	for i := len(t.partitions); i < len(leaders); i++ {
		t.partitions = append(t.partitions, &partition{Partition: client.Partition{Topic: t.name, Index: int32(i)}})
	}
	for _, part := range t.partitions {
		part.maxBatchBytes = defaultBatchBytes
	}
}

// findLeaders fails for a topic that the producer cannot or must not write to.
func (p *Producer) findLeaders(ctx context.Context, name string) ([]client.Leader, error) {
	topics, err := p.client.Metadata(ctx, name)
	if err != nil {
		return nil, err
	}
	metadata := topics[name]
	if metadata.Err != nil || !p.config.RefuseCompacted {
		return metadata.Leaders, metadata.Err
	}
	policy, err := p.client.CleanupPolicy(ctx, name)
	if strings.Contains(policy, "compact") {
		return nil, errCompacted
	}
	return metadata.Leaders, err
}

// showTopic returns a topic's name for a message. One that an event chose is private.
func (p *Producer) showTopic(name string) string {
	if fixed, _ := p.config.Routing.Topic.Constant(); name == fixed {
		return name
	}
	return pipeline.Private(name)
}

// showPartition is showTopic for a partition.
func (p *Producer) showPartition(part *partition) string {
	return client.Partition{Topic: p.showTopic(part.Topic), Index: part.Index}.String()
}
