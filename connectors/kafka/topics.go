package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// survey finds the topics, and notes where they end. When it is tried again, it keeps what it has noted. Only a drain
// needs every end.
func (c *consumer) survey() error {
	found, err := c.findTopics()
	needsEnds := c.env.Drain || c.StartAt == "latest"
	if err != nil || !needsEnds {
		return err
	}
	if c.atStart == nil {
		c.atStart = maps.Clone(found.topics)
		c.ends = map[partition]int64{}
	}
	missing := found.leaders()
	for p := range c.ends {
		delete(missing, p)
	}
	ends, err := c.reader.offsets(c.reading, missing, sarama.OffsetNewest)
	maps.Copy(c.ends, ends)
	if err == nil || c.env.Drain || c.reading.Err() != nil {
		return err
	}
	c.env.Log.Warn("the ends of some partitions are unknown; those in which the group has no offset will be read whole",
		"partitions", len(missing)-len(ends), "error", err)
	return nil
}

func (c *consumer) refreshTopics() {
	_, err := c.findTopics()
	if err == nil {
		err = c.checkPlan()
	}
	c.troubles.report("topics", err)
}

func (c *consumer) findTopics() (catalog, error) {
	found, err := c.find(c.reading, c.reader)
	if err != nil {
		return found, err
	}
	c.env.Health.Report("finding the topics", found.problem)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.EqualFunc(c.topics, found.topics, func(a, b layout) bool { return len(a.leaders) == len(b.leaders) }) && c.topics != nil {
		wake(c.topicsChanged)
	}
	c.topics = found.topics
	for name := range c.atStart {
		if _, exists := found.topics[name]; !exists {
			delete(c.atStart, name) // without topic ids, nothing else would tell its successor from it
		}
	}
	return found, nil
}

// checkPlan makes the group's leader share out the partitions again, when any member's topics have others now.
func (c *consumer) checkPlan() error {
	planned := c.planned.Load()
	if planned == nil {
		return nil
	}
	counts, err := countPartitions(c.reading, c.reader, slices.Collect(maps.Keys(*planned)))
	if err == nil && !maps.Equal(counts, *planned) {
		wake(c.topicsChanged)
	}
	return err
}

func (c *consumer) subscribed() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.topics))
}

// layouts lets the many partitions of a topic share their lookups of it.
type layouts struct {
	mu     sync.Mutex
	latest map[string]lookup
}

type lookup struct {
	asked  time.Time
	layout layout
}

// fresh returns what a broker has said of a topic since the call began.
func (l *layouts) fresh(ctx context.Context, c *client, topic string) (layout, error) {
	began := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if latest := l.latest[topic]; latest.asked.After(began) {
		return latest.layout, latest.layout.err
	}
	asked := time.Now()
	answer, err := c.describe(ctx, topic)
	if err != nil {
		return layout{}, err
	}
	if l.latest == nil || len(l.latest) > maxTopics {
		l.latest = map[string]lookup{}
	}
	l.latest[topic] = lookup{asked, answer[topic]}
	return answer[topic], answer[topic].err
}
