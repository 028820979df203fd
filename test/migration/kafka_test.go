//go:build integration

package migration

import (
	"fmt"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/servers"
)

const partitions = 3

type broker struct {
	*servers.Kafka
	client sarama.Client
}

// newBroker returns one that has a topic for each agent and flow, and whose topic "in" holds a few records.
func newBroker(t *testing.T) *broker {
	b := &broker{Kafka: servers.Use(t, servers.SharedKafka)}
	must(t, b.CreateTopic("in", partitions))
	for _, f := range kafkaFlows {
		must(t, b.CreateTopic("flume-"+f.name, partitions))
		must(t, b.CreateTopic("sluice-"+f.name, partitions))
	}
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Metadata.Retry.Max = 100
	config.Producer.Retry.Max = 100 // the topics are new
	config.Consumer.MaxWaitTime = 10 * time.Millisecond
	var err error
	b.client, err = sarama.NewClient([]string{b.Addr}, config)
	must(t, err)
	t.Cleanup(func() { _ = b.client.Close() })
	producer, err := sarama.NewSyncProducerFromClient(b.client)
	must(t, err)
	defer producer.Close()
	at := time.UnixMilli(1709622489123)
	must(t, producer.SendMessages([]*sarama.ProducerMessage{
		{Topic: "in", Partition: 1, Timestamp: at, Value: sarama.StringEncoder("plain")},
		{Topic: "in", Partition: 1, Timestamp: at, Value: sarama.StringEncoder("日本\n"), Key: sarama.StringEncoder("k1"), Headers: []sarama.RecordHeader{
			{Key: []byte("X-Trace"), Value: []byte("t1")}, {Key: []byte("other"), Value: []byte("o")},
		}},
	}))
	return b
}

// records reads the topic that has the names of the agent and the flow.
func records(a *agent, f flow) (lines []string) {
	topic := a.name + "-" + f.name
	consumer, err := sarama.NewConsumerFromClient(a.kafka.client)
	must(a.t, err)
	defer consumer.Close()
	for partition := range int32(partitions) {
		end, err := a.kafka.client.GetOffset(topic, partition, sarama.OffsetNewest)
		if err != nil || end == 0 { // the topic may still be in the making
			continue
		}
		reader, err := consumer.ConsumePartition(topic, partition, 0)
		must(a.t, err)
		for range end {
			m := <-reader.Messages()
			line := fmt.Sprintf("partition %d at %d key %q value %q", partition, m.Timestamp.UnixMilli(), m.Key, m.Value)
			for _, h := range m.Headers {
				line += fmt.Sprintf(" %s=%s", h.Key, h.Value)
			}
			lines = append(lines, line)
		}
		must(a.t, reader.Close())
	}
	return lines
}

const (
	kafkaSource = `type = org.apache.flume.source.kafka.KafkaSource
		kafka.bootstrap.servers = ${sys:kafka}
		kafka.consumer.auto.offset.reset = earliest
		`
	kafkaSink = "type = org.apache.flume.sink.kafka.KafkaSink\nkafka.bootstrap.servers = ${sys:kafka}\n" + inOrder
	// Without this, a record that Flume sends again, as a new topic may need, can land behind the next one.
	inOrder = "kafka.producer.max.in.flight.requests.per.connection = 1\n"
)

var keyed = post(
	event{headers{"key": "ann", "timestamp": "1709622489123", "trace": "t1"}, "one"},
	event{headers{"key": "bob", "shard": "2"}, "two"},
	event{headers{"key": "eve"}, "three"},
)

var kafkaFlows = []flow{
	{name: "kafka_source", source: kafkaSource + "kafka.topics = in\nkafka.consumer.group.id = ${sys:agent}-@", arrivals: 2},
	{
		name: "kafka_options", arrivals: 2,
		source: kafkaSource + "kafka.topics.regex = ^i[n]$\ngroupId = ${sys:agent}-@\ntopicHeader = from\nheader.trace = X-Trace",
	},
	{name: "kafka_sink", sink: kafkaSink + "kafka.topic = ${sys:agent}-@", send: keyed, read: records, arrivals: 3},
	{
		name: "kafka_old_keys", send: keyed, read: records, arrivals: 3,
		sink: `type = org.apache.flume.sink.kafka.KafkaSink
			brokerList = ${sys:kafka}
			topic = ${sys:agent}-@
			requiredAcks = 1
			defaultPartitionId = 0
			partitionIdHeader = shard
			timestampHeader = timestamp
			header.trace = X-Trace
			` + inOrder,
	},
	{
		name: "kafka_avro", sink: kafkaSink + "kafka.topic = ${sys:agent}-@\nuseFlumeEventFormat = true\ndefaultPartitionId = 1",
		send: post(event{headers{"host": "web-1"}, "one"}, event{headers{"key": "k"}, "two"}, event{Body: "three"}), read: records, arrivals: 3,
	},
	{
		name: "kafka_topic_header", source: chain("static; key = topic; value = ${sys:agent}-@"), sink: kafkaSink + "kafka.topic = unused",
		send: keyed, read: records, arrivals: 3,
	},
	{name: "kafka_escapes", source: chain("static; key = to; value = @"), sink: kafkaSink + "kafka.topic = ${sys:agent}-%{to}", send: keyed, read: records, arrivals: 3},
	{
		name: "kafka_to_kafka", source: kafkaSource + "kafka.topics = in\nkafka.consumer.group.id = ${sys:agent}-@",
		sink: kafkaSink + "kafka.topic = ${sys:agent}-@\nallowTopicOverride = false\npartitionIdHeader = partition\nkafka.producer.compression.type = gzip",
		read: records, arrivals: 2,
	},
}
