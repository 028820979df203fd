package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// maxCachedTopics bounds a metadataCache. Past it, the cache starts afresh.
const maxCachedTopics = 10_000

// topicList holds the subscribed topics that exist.
type topicList struct {
	topics map[string]client.TopicMetadata
	// problem says why a topic that was asked for is not here.
	problem error
}

func listTopics(ctx context.Context, c *client.Client, s *Subscription) (topicList, error) {
	all, err := c.Metadata(ctx, s.Topics...)
	if err != nil {
		return topicList{}, fmt.Errorf("list topics: %w", err)
	}
	list := topicList{topics: map[string]client.TopicMetadata{}}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch topic := all[name]; {
		case !s.includes(name, topic):
		case topic.Err != nil:
			list.problem = errors.Join(list.problem, fmt.Errorf("topic %s: %w", name, topic.Err))
		default:
			list.topics[name] = topic
		}
	}
	return list, nil
}

func (l topicList) leaders() map[client.Partition]client.Leader {
	leaders := map[client.Partition]client.Leader{}
	for name, topic := range l.topics {
		for index, leader := range topic.Leaders {
			leaders[client.Partition{Topic: name, Index: int32(index)}] = leader
		}
	}
	return leaders
}

// findInitialState finds the topics, and notes where they end. When it is tried again, it keeps what it has noted.
// Only a drain needs every end.
func (c *consumer) findInitialState() error {
	list, err := c.updateTopics()
	needsEnds := c.Env.Drain || c.StartAt == "latest"
	if err != nil || !needsEnds {
		return err
	}
	if c.initialTopics == nil {
		c.initialTopics = maps.Clone(list.topics)
		c.initialEnds = map[client.Partition]int64{}
	}
	missing := list.leaders()
	for p := range c.initialEnds {
		delete(missing, p)
	}
	ends, err := c.dataClient.ListOffsets(c.reading, missing, sarama.OffsetNewest)
	maps.Copy(c.initialEnds, ends)
	if err == nil || c.Env.Drain || c.reading.Err() != nil {
		return err
	}
	c.Env.Log.Warn("the ends of some partitions are unknown; those in which the group has no offset will be read whole",
		"partitions", len(missing)-len(ends), "error", err)
	return nil
}

func (c *consumer) refreshTopics() {
	_, err := c.updateTopics()
	if err == nil {
		err = c.checkPlan()
	}
	c.Health.Report("topics", err)
}

// updateTopics lists the topics, and makes the member join again if they or their numbers of partitions have changed.
func (c *consumer) updateTopics() (topicList, error) {
	list, err := listTopics(c.reading, c.dataClient, &c.Subscription)
	if err != nil {
		return list, err
	}
	c.Env.Health.Report("finding the topics", list.problem)
	c.mu.Lock()
	defer c.mu.Unlock()
	sameSize := func(a, b client.TopicMetadata) bool { return len(a.Leaders) == len(b.Leaders) }
	if c.topics != nil && !maps.EqualFunc(c.topics, list.topics, sameSize) {
		notify(c.topicsChanged)
	}
	c.topics = list.topics
	for name := range c.initialTopics {
		if _, exists := list.topics[name]; !exists {
			delete(c.initialTopics, name) // without topic ids, nothing else would tell its successor from it
		}
	}
	return list, nil
}

// checkPlan makes the group's leader assign the partitions again, when those of any member's topics have changed.
func (c *consumer) checkPlan() error {
	planned := c.plannedCounts.Load()
	if planned == nil {
		return nil
	}
	counts, err := countPartitions(c.reading, c.dataClient, slices.Collect(maps.Keys(*planned)))
	if err == nil && !maps.Equal(counts, *planned) {
		notify(c.topicsChanged)
	}
	return err
}

// countPartitions gives 0 for a topic that cannot be used.
func countPartitions(ctx context.Context, c *client.Client, names []string) (map[string]int, error) {
	counts := map[string]int{}
	if len(names) == 0 {
		return counts, nil
	}
	topics, err := c.Metadata(ctx, names...)
	for name, topic := range topics {
		counts[name] = len(topic.Leaders)
	}
	return counts, err
}

// topicNames returns the subscribed topics that exist.
func (c *consumer) topicNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.topics))
}

// metadataCache lets the many partitions of a topic share their requests for its metadata.
type metadataCache struct {
	mu     sync.Mutex
	latest map[string]cachedMetadata
}

type cachedMetadata struct {
	requested time.Time
	topic     client.TopicMetadata
}

// fresh returns a topic's metadata, from a request that was made after the call began.
func (m *metadataCache) fresh(ctx context.Context, c *client.Client, name string) (client.TopicMetadata, error) {
	began := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if cached := m.latest[name]; cached.requested.After(began) {
		return cached.topic, cached.topic.Err
	}
	requested := time.Now()
	topics, err := c.Metadata(ctx, name)
	if err != nil {
		return client.TopicMetadata{}, err
	}
	if m.latest == nil || len(m.latest) > maxCachedTopics {
		m.latest = map[string]cachedMetadata{}
	}
	topic := topics[name]
	m.latest[name] = cachedMetadata{requested, topic}
	return topic, topic.Err
}
