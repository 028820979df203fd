package kafka

import (
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

const (
	lagInterval   = time.Second
	drainInterval = 500 * time.Millisecond
)

// measureLag asks the brokers where the partitions end, since a reader that is held back does not learn of it.
// ends holds the last known ends, which stand in after a fault; the readers report that.
func (c *consumer) measureLag(ends map[partition]int64) {
	claims := c.held()
	maps.Copy(ends, c.endsOf(claims))
	var lag int64
	for _, cl := range claims {
		lag += max(0, ends[cl.partition]-cl.origin.Safe())
	}
	c.env.Metrics.Gauge("lag").Store(lag)
	c.env.Metrics.Gauge("partitions").Store(int64(len(claims)))
}

// endsOf returns the ends that can be found.
func (c *consumer) endsOf(claims []*claim) map[partition]int64 {
	if len(claims) == 0 {
		return nil
	}
	topics := map[string]bool{}
	for _, cl := range claims {
		topics[cl.topic] = true
	}
	layouts, _ := c.reader.describe(c.reading, slices.Collect(maps.Keys(topics))...)
	leaders := map[partition]leader{}
	for _, cl := range claims {
		if all := layouts[cl.topic].leaders; int(cl.index) < len(all) {
			leaders[cl.partition] = all[cl.index]
		}
	}
	ends, _ := c.reader.offsets(c.reading, leaders, sarama.OffsetNewest)
	return ends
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
	others := map[partition]int64{}
	behind := false
	c.mu.Lock()
	topics := c.topics
	for p, end := range c.ends {
		if cl := c.claims[p]; cl != nil {
			behind = behind || cl.origin.Next() < end
		} else if int(p.index) < len(topics[p.topic].leaders) && end > 0 {
			others[p] = end
		}
	}
	c.mu.Unlock()
	if behind || len(others) == 0 {
		return !behind
	}
	commits, err := c.reader.committed(c.reading, c.Group, slices.Collect(maps.Keys(others))...)
	if err != nil {
		return false // joining the group fails too, and says why
	}
	for p, commit := range commits {
		if !c.reaches(commit, p, others[p]) {
			return false
		}
	}
	return true
}

// reaches reports whether a commit is known to cover a partition's records before end. One that was made before the
// log lost records does not, until a claim has corrected it.
func (c *consumer) reaches(commit commit, p partition, end int64) bool {
	if commit.offset < end {
		return false
	}
	probe := &claim{consumer: c, partition: p}
	var err error
	probe.log, probe.leader, err = probe.locate(c.reading)
	if err != nil {
		return false
	}
	at, applies := commit.position(p.topic, probe.log)
	v, err := probe.view(c.reading)
	if err != nil || !applies {
		return false
	}
	resume, err := probe.resumeAt(c.reading, v, at)
	return err == nil && resume >= min(end, v.end)
}
