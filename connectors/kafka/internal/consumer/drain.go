package consumer

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

const drainInterval = 500 * time.Millisecond

// awaitDrained returns when every partition has been read to where it ended at the start, or reading ends.
func (c *consumer) awaitDrained() {
	for !c.drained() {
		select {
		case <-c.reading.Done():
			return
		case <-c.reachedEnd:
		case <-time.After(drainInterval):
		}
	}
}

// drained judges a partition that this consumer does not read by its commit, since another member may be reading it.
func (c *consumer) drained() bool {
	others := map[client.Partition]int64{}
	behind := false
	c.mu.Lock()
	for p, end := range c.initialEnds {
		if r := c.readers[p]; r != nil {
			behind = behind || r.origin.Next() < end
		} else if int(p.Index) < len(c.topics[p.Topic].Leaders) && end > 0 {
			others[p] = end
		}
	}
	c.mu.Unlock()
	if behind || len(others) == 0 {
		return !behind
	}
	commits, err := c.dataClient.Committed(c.reading, c.Group, slices.Collect(maps.Keys(others))...)
	if err != nil {
		return false // joining the group fails too, and says why
	}
	for p, commit := range commits {
		if !c.commitCovers(commit, p, others[p]) || namesCheckpoint(commit) && c.mayBeMine(p) {
			return false
		}
	}
	return true
}

// mayBeMine reports whether the group has given this member a partition, or has yet to say. A drain waits for such a
// partition's state even if there are no records to read, because its timers may have to fire.
func (c *consumer) mayBeMine(p client.Partition) bool {
	joined := c.joinedAs.Load() != nil
	c.mu.Lock()
	defer c.mu.Unlock()
	return !joined || c.assigned[p]
}

// commitCovers reports whether a commit is known to cover a partition's records before end. One that was made before
// the log lost records does not, until a reader has corrected it.
func (c *consumer) commitCovers(commit client.Commit, p client.Partition, end int64) bool {
	if commit.Offset < end {
		return false
	}
	r := &reader{consumer: c, partition: p} // it only looks at the log
	var err error
	r.topic, r.leader, err = r.findLeader(c.reading)
	if err != nil {
		return false
	}
	at, applies := positionOf(commit, p.Topic, r.topic)
	log, err := r.viewLog(c.reading)
	if err != nil || !applies {
		return false
	}
	resume, err := r.resumeAt(c.reading, log, at)
	return err == nil && resume >= min(end, log.end)
}
