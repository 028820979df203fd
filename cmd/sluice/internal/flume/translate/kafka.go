package translate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/javaregex"
)

const (
	consumer = "kafka.consumer."
	producer = "kafka.producer."
)

func kafkaSource(s *scope) {
	if zookeeper := s.text("zookeeperConnect", ""); zookeeper != "" && s.text("kafka.bootstrap.servers", "") == "" {
		s.Set("zookeeper", zookeeper)
	} else {
		s.brokers = s.brokerList("kafka.bootstrap.servers")
		s.Set("brokers", s.brokers)
	}
	if key := s.firstSet("kafka.topics.regex", "kafka.topics", "topic"); key == "kafka.topics.regex" && s.text(key, "") != "" {
		s.Set("topic_pattern", s.regex(key, s.text(key, ""), javaregex.OneLine).Text)
	} else {
		s.Set("topics", commas(s.required(s.firstSet("kafka.topics", "topic"))))
	}
	s.consumerGroup()
	if s.sharesGroup() {
		s.Set("share_group", true)
	}
	if s.text(consumer+"auto.offset.reset", "latest") == "latest" {
		s.Set("start_at", "latest")
	}
	s.kafkaFormat("useFlumeEventFormat", false)
	s.Set("record_headers", s.table("header."))
	s.topicHeader = s.text("topicHeader", "topic")
	if !s.boolean("setTopicHeader", true) {
		s.topicHeader = ""
	}
	if s.topicHeader != "topic" {
		s.Set("topic_header", s.topicHeader)
	}
	s.kafkaClient(consumer)
	s.ignoreTuning("batchDurationMillis")
}

// sharesGroup reports whether another Kafka source is in the same consumer group, which is how Flume reads a topic in
// parallel.
func (s *scope) sharesGroup() bool {
	return slices.ContainsFunc(kept(s.sources), func(other *component) bool {
		return other != s.component && other.Get("group") == s.Get("group")
	})
}

func kafkaSink(s *scope) {
	brokers := s.brokerList(s.firstSet("kafka.bootstrap.servers", "brokerList"))
	s.Set("brokers", brokers)
	key := s.firstSet("kafka.topic", "topic")
	header := s.text("topicHeader", "topic")
	topic := s.text(key, "default-flume-topic")
	s.Set("topic", topic)
	if strings.Contains(topic, "%") {
		s.Set("topic", s.template(key, topic))
		s.Set("time_zone", s.localZone())
	}
	if s.boolean("allowTopicOverride", true) && !s.wouldLoop(header, brokers) {
		s.Set("topic_header", header)
	}
	s.kafkaFormat("useFlumeEventFormat", false)
	s.Set("record_headers", s.table("header."))
	s.Set("timestamp_header", s.text("timestampHeader", ""))
	s.copyKey("partitionIdHeader", "partition_header")
	if s.text("defaultPartitionId", "") != "" {
		s.Set("partition", s.integer("defaultPartitionId", 0))
	}
	s.copyKey(producer+"compression.type", "compression")
	s.kafkaClient(producer)
	s.ignoreTuning("flumeBatchSize", "batchSize", "requiredAcks")
}

// wouldLoop reports whether a header would send a Kafka source's events back to the topic that they came from.
func (s *scope) wouldLoop(header string, brokers []string) bool {
	for _, source := range users(kept(s.sources), s.attached[0]) {
		if source.topicHeader != header {
			continue
		}
		inSource := func(broker string) bool { return slices.Contains(source.brokers, broker) }
		sameCluster := source.brokers == nil || slices.ContainsFunc(brokers, inSource)
		filtered := slices.ContainsFunc(source.parts, func(p *scope) bool { return p.Get("type") == "wasm" || p.Get("type") == "java" })
		if filtered || !sameCluster {
			s.warn("type", "as in Flume, the header %q from %s chooses the topic; on the same cluster that loops, unless a filter changes it. "+
				"To prevent it, set allowTopicOverride = false", header, source)
			continue
		}
		s.warn("type", "Flume would send the events of %s back to the topic they came from, without end; Sluice ignores their header %q, "+
			"and sends them to %q", source, header, s.Get("topic"))
		return true
	}
	return false
}

func kafkaChannel(s *scope) {
	s.shared = true
	s.Set("brokers", s.brokerList(s.firstSet("kafka.bootstrap.servers", "brokerList")))
	s.Set("topic", s.text(s.firstSet("kafka.topic", "topic"), "flume-channel"))
	s.consumerGroup()
	s.kafkaFormat("parseAsFlumeEvent", true)
	s.copyKey(producer+"compression.type", "compression")
	key := s.firstSet(consumer+"auto.offset.reset", "readSmallestOffset")
	if start := s.text(key, ""); start == "latest" || start == "false" {
		s.warnUnsupported(key, "a group with no offsets starts at the oldest record")
	}
	s.warnUnsupported("defaultPartitionId", "the header key picks the partition")
	s.warnUnsupported("partitionIdHeader", "the header key picks the partition")
	s.kafkaClient(consumer, producer)
	s.ignoreTuning("capacity", "transactionCapacity", "kafka.pollTimeout", "pollTimeout", "zookeeperConnect")
}

var listenerName = regexp.MustCompile(`\w+://`)

// brokerList drops the likes of PLAINTEXT:// from addresses, as Kafka's client does.
func (s *scope) brokerList(key string) []string {
	return commas(listenerName.ReplaceAllString(s.required(key), ""))
}

func (s *scope) kafkaFormat(key string, fallback bool) {
	if s.boolean(key, fallback) {
		s.Set("format", "flume_avro")
	}
}

func (s *scope) consumerGroup() {
	s.Set("group", s.text(s.firstSet(consumer+"group.id", "groupId"), "flume"))
	s.Set("read_committed", s.text(consumer+"isolation.level", "") == "read_committed")
	s.copyKey(consumer+"group.instance.id", "instance_id")
	if ms, err := strconv.Atoi(s.text(consumer+"session.timeout.ms", "")); err == nil {
		s.Set("session_timeout", time.Duration(min(max(ms, 1000), 1800_000))*time.Millisecond)
	}
	s.ignoreTuning("migrateZookeeperOffsets")
}
