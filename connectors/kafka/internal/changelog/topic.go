package changelog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

const (
	// brokerWait is how long a broker may wait for its replicas, or for a topic to be created.
	brokerWait = 5 * time.Second
	// policyMaxAge is how long a good cleanup policy is taken to stay the same.
	policyMaxAge = time.Minute
	// segmentBytes is less than Kafka's default, because the newest segment is never compacted and a restore reads it all.
	segmentBytes = "67108864"
)

// topic is what a store needs of its state topic.
type topic interface {
	// describe returns metadata that is no older than the call.
	describe(ctx context.Context) (client.TopicMetadata, error)
	// create succeeds also if the topic exists.
	create(ctx context.Context, partitions int) error
	// checkPolicy fails unless Kafka will keep each record until it has a tombstone.
	checkPolicy(ctx context.Context) error
	// append stores the first of the records, and as many more as fit in one request. After an error they may be stored.
	append(ctx context.Context, leader client.Leader, partition int32, records []record) (written int, err error)
	// read visits all records that the partition has at the call, in order. Their values are only lent.
	read(ctx context.Context, leader client.Leader, partition int32, visit func(record)) error
}

// kafkaTopic is the real topic.
type kafkaTopic struct {
	name   string
	client *client.Client
	fetch  Fetch
	// batchBytes bounds a record batch. It shrinks when the brokers refuse one for its size.
	batchBytes atomic.Int64

	metadata shared[client.TopicMetadata]
	creation shared[struct{}]
	policy   shared[string]
}

func newKafkaTopic(name string, c *client.Client, fetch Fetch) *kafkaTopic {
	t := &kafkaTopic{name: name, client: c, fetch: fetch}
	t.batchBytes.Store(defaultBatchBytes)
	return t
}

func (t *kafkaTopic) describe(ctx context.Context) (client.TopicMetadata, error) {
	return t.metadata.get(ctx, 0, func() (client.TopicMetadata, error) {
		topics, err := t.client.Metadata(ctx, t.name)
		if err != nil {
			return client.TopicMetadata{}, err
		}
		return topics[t.name], explainRefusal(topics[t.name].Err)
	})
}

func (t *kafkaTopic) create(ctx context.Context, partitions int) error {
	_, err := t.creation.get(ctx, 0, func() (struct{}, error) { return struct{}{}, t.requestCreation(ctx, partitions) })
	if err != nil {
		return fmt.Errorf("create it: %w; create it yourself with cleanup.policy=compact, or set state_topic to such a topic", err)
	}
	return nil
}

func (t *kafkaTopic) requestCreation(ctx context.Context, partitions int) error {
	const clusterDefault = -1
	detail := &sarama.TopicDetail{
		NumPartitions:     int32(partitions),
		ReplicationFactor: clusterDefault,
		ConfigEntries:     map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new(segmentBytes)},
	}
	return t.client.CreateTopic(ctx, t.name, detail, brokerWait)
}

func (t *kafkaTopic) checkPolicy(ctx context.Context) error {
	_, err := t.policy.get(ctx, policyMaxAge, func() (string, error) {
		policy, err := t.client.CleanupPolicy(ctx, t.name)
		switch {
		case err != nil || policy == "compact":
			return policy, err
		case policy == "":
			return policy, errors.New("its cleanup.policy cannot be checked; allow this agent the operation DescribeConfigs on it")
		}
		return policy, fmt.Errorf("its cleanup.policy is %q, so Kafka would delete state that is needed; "+
			"set that to compact, or choose another state_topic", policy)
	})
	return err
}

// explainRefusal adds the fix to an error that says that the agent lacks a right.
func explainRefusal(err error) error {
	if errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
		return fmt.Errorf("%w; allow this agent the operations Create, DescribeConfigs, Read and Write on it", err)
	}
	return err
}

// shared lets the many logs of a store share their requests.
type shared[T any] struct {
	mu        sync.Mutex
	requested time.Time
	value     T
	err       error
}

// get returns the result of a request that was made after the call began, or of one that succeeded up to maxAge before.
func (s *shared[T]) get(ctx context.Context, maxAge time.Duration, request func() (T, error)) (T, error) {
	began := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		maxAge = 0
	}
	if s.requested.After(began.Add(-maxAge)) {
		return s.value, s.err
	}
	s.requested = time.Now()
	s.value, s.err = request()
	if ctx.Err() != nil {
		s.requested = time.Time{} // the other callers may have more time
	}
	return s.value, s.err
}
