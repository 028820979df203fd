package kafka

import (
	"time"

	"github.com/IBM/sarama"
)

const (
	lagInterval   = time.Second
	drainInterval = 500 * time.Millisecond
)

// measureLag asks the brokers where the partitions end, since a reader that is held back does not learn of it.
func (c *consumer) measureLag() {
	claims := c.held()
	partitions := make([]partition, len(claims))
	for i, cl := range claims {
		partitions[i] = cl.partition
	}
	ends, _ := c.reader.offsets(partitions, sarama.OffsetNewest) // the last known end stands in; readers report faults
	var lag int64
	for _, cl := range claims {
		if end, known := ends[cl.partition]; known {
			cl.end.Store(end)
		}
		lag += max(0, cl.end.Load()-cl.origin.Safe())
	}
	c.env.Metrics.Gauge("lag").Store(lag)
	c.env.Metrics.Gauge("partitions").Store(int64(len(claims)))
}

// awaitDrained returns when every partition has been read to where it ended at the start, or reading ends.
func (c *consumer) awaitDrained() {
	for !c.drained() {
		select {
		case <-c.reading.Done():
			return
		case <-c.progress:
		case <-time.After(drainInterval):
		}
	}
}

// drained judges a partition that this consumer does not hold by its commit, since another member may be reading it.
func (c *consumer) drained() bool {
	var others []partition
	c.mu.Lock()
	topics, behind := c.topics, false
	for p, end := range c.ends {
		if cl := c.claims[p]; cl != nil {
			behind = behind || cl.origin.Next() < end
		} else if _, exists := topics[p.topic]; exists && end > 0 {
			others = append(others, p)
		}
	}
	c.mu.Unlock()
	if behind || len(others) == 0 {
		return !behind
	}
	commits, err := c.reader.committed(c.Group, others...)
	if err != nil {
		return false // joining the group fails too, and says why
	}
	for p, commit := range commits {
		// An offset past the end is a later commit of another member, or else one that a claim must correct.
		if !appliesTo(commit, topics[p.topic]) || commit.Offset < c.ends[p] || commit.Offset > c.ends[p] && !c.holds(p, commit.Offset) {
			return false
		}
	}
	return true
}

// holds reports whether a partition is known to reach an offset.
func (c *consumer) holds(p partition, offset int64) bool {
	newest, err := c.reader.GetOffset(p.topic, p.index, sarama.OffsetNewest)
	return err == nil && offset <= newest
}
