package consumer

import (
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

const lagInterval = time.Second

// measureLag sets the gauges of this consumer's own partitions. It asks the brokers where those end, since a reader
// that is held back does not learn of it. lastEnds stands in for the ends that cannot be found; the readers report why.
func (c *consumer) measureLag(lastEnds map[client.Partition]int64) {
	readers := c.activeReaders()
	maps.Copy(lastEnds, c.endsOf(readers))
	var lag int64
	for _, r := range readers {
		lag += max(0, lastEnds[r.partition]-r.origin.Safe())
	}
	c.Env.Metrics.Gauge("lag").Store(lag)
	c.Env.Metrics.Gauge("partitions").Store(int64(len(readers)))
}

// endsOf returns the ends that can be found.
func (c *consumer) endsOf(readers []*reader) map[client.Partition]int64 {
	if len(readers) == 0 {
		return nil
	}
	names := map[string]bool{}
	for _, r := range readers {
		names[r.partition.Topic] = true
	}
	topics, _ := c.dataClient.Metadata(c.reading, slices.Collect(maps.Keys(names))...)
	leaders := map[client.Partition]client.Leader{}
	for _, r := range readers {
		p := r.partition
		if all := topics[p.Topic].Leaders; int(p.Index) < len(all) {
			leaders[p] = all[p.Index]
		}
	}
	ends, _ := c.dataClient.ListOffsets(c.reading, leaders, sarama.OffsetNewest)
	return ends
}
