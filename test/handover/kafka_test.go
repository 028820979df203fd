//go:build integration

package handover

import (
	"crypto/rand"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/servers"
)

func TestKafkaGroupGoesBackAndForth(t *testing.T) {
	t.Parallel()
	kafka := servers.Use(t, servers.SharedKafka)
	topic := "handover-" + rand.Text()
	h := newHost(t, toFiles+`
a1.sources = r
a1.sources.r.type = org.apache.flume.source.kafka.KafkaSource
a1.sources.r.channels = c
a1.sources.r.kafka.topics = `+topic+`
a1.sources.r.kafka.consumer.auto.offset.reset = earliest
a1.sources.r.kafka.bootstrap.servers = `+kafka.Addr)
	h.must(kafka.CreateTopic(topic, 3))

	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewRoundRobinPartitioner
	config.Metadata.Retry.Max = 100 // the topic is new
	producer, err := sarama.NewSyncProducer([]string{kafka.Addr}, config)
	h.must(err)
	defer producer.Close()
	admin, err := sarama.NewClusterAdmin([]string{kafka.Addr}, config)
	h.must(err)
	defer admin.Close()

	produce := func() {
		var records []*sarama.ProducerMessage
		for _, line := range h.lines(300) {
			records = append(records, &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(line)})
		}
		h.must(producer.SendMessages(records))
	}
	// Flume can deliver a batch before it has committed the offsets.
	committed := func() bool {
		offsets, err := admin.ListConsumerGroupOffsets("flume", map[string][]int32{topic: {0, 1, 2}})
		if err != nil {
			return false
		}
		sum := 0
		for _, partition := range offsets.Blocks[topic] {
			sum += int(partition.Offset)
		}
		return sum == len(h.want)
	}
	produce()
	h.flume(committed)
	produce()
	h.sluice()
	produce()
	h.flume(committed)
}
