//go:build integration

package kafka

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// brokers is shared. Broker 1 never fails. A test that takes down another must not be parallel.
var brokers servers.KafkaCluster

const offsetsTopic = "__consumer_offsets"

// The partitions of the topic that keeps the groups' offsets, which decide where a group's coordinator can be.
const (
	steady   = iota // on broker 1
	movable         // on any broker
	stranded        // on broker 2
)

func TestMain(m *testing.M) {
	var err error
	brokers, err = servers.StartKafkaCluster(context.Background(), map[string]string{
		"auto.create.topics.enable":       "false",
		"broker.heartbeat.interval.ms":    "300",
		"broker.session.timeout.ms":       "3000",
		"group.min.session.timeout.ms":    "1000",
		"log.cleaner.backoff.ms":          "200",
		"log.cleaner.dedupe.buffer.size":  "4000000",
		"log.initial.task.delay.ms":       "0",
		"log.retention.check.interval.ms": "300",
		"offsets.topic.num.partitions":    "3",
		"replica.fetch.backoff.ms":        "100",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer brokers.Close()
	defer closeSearch()
	if err := createOffsetsTopic(); err != nil {
		panic(err)
	}
	binary.Main(m)
}

// createOffsetsTopic takes two steps, as a new topic's partitions must all have as many replicas.
func createOffsetsTopic() error {
	if err := createTopic(offsetsTopic, [][]int32{steady: {1}, movable: {2}, stranded: {2}}, "cleanup.policy", "compact"); err != nil {
		return err
	}
	request := &sarama.AlterPartitionReassignmentsRequest{TimeoutMs: 60_000}
	request.AddBlock(offsetsTopic, movable, []int32{2, 3, 1})
	_, err := ask(1, (*sarama.Broker).AlterPartitionReassignments, request)
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask makes one request on a connection of its own, as sarama's client would wait for frozen brokers.
func ask[Request, Response any](id int32, call func(*sarama.Broker, Request) (Response, error), request Request) (response Response, err error) {
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0
	config.Net.ReadTimeout = 5 * time.Second
	b := sarama.NewBroker(brokers[id].Addr)
	if err := b.Open(config); err != nil {
		return response, err
	}
	defer b.Close()
	return call(b, request)
}

// groupOn returns a name for a group whose offsets are in that partition, by Java's hash of a string.
func groupOn(partition uint32, name string) string {
	for {
		var hash int32
		for _, c := range name {
			hash = 31*hash + c
		}
		if uint32(max(hash, -hash))%3 == partition {
			return name
		}
		name += strconv.Itoa(len(name))
	}
}

// createTopic takes each partition's brokers, and settings as pairs of name and value.
func createTopic(name string, replicas [][]int32, settings ...string) error {
	detail := &sarama.TopicDetail{
		NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: map[int32][]int32{}, ConfigEntries: map[string]*string{},
	}
	for i, ids := range replicas {
		detail.ReplicaAssignment[int32(i)] = ids
	}
	for pair := range slices.Chunk(settings, 2) {
		detail.ConfigEntries[pair[0]] = &pair[1]
	}
	request := &sarama.CreateTopicsRequest{Version: 4, Timeout: time.Minute, TopicDetails: map[string]*sarama.TopicDetail{name: detail}}
	response, err := ask(1, (*sarama.Broker).CreateTopics, request)
	if err != nil {
		return err
	}
	if code := response.TopicErrors[name].Err; code != sarama.ErrNoError && code != sarama.ErrTopicAlreadyExists {
		return fmt.Errorf("create %s: %w", name, code)
	}
	return nil
}

var onBroker1 = [][]int32{{1}}

// newTopic returns once the topic's replicas are all in sync.
func newTopic(t testing.TB, name string, replicas [][]int32, settings ...string) string {
	t.Helper()
	agenttest.Eventually(t, "the topic is made", func() bool { return createTopic(name, replicas, settings...) == nil })
	awaitInSync(t, name)
	return name
}

func awaitInSync(t testing.TB, topic string) {
	t.Helper()
	agenttest.Eventually(t, "all replicas of "+topic+" are in sync", func() bool {
		all := partitions(topic)
		return len(all) > 0 && !slices.ContainsFunc(all, func(p *sarama.PartitionMetadata) bool { return p.Leader < 0 || len(p.Isr) < len(p.Replicas) })
	})
}

func deleteTopic(t testing.TB, name string) {
	t.Helper()
	_, err := ask(1, (*sarama.Broker).DeleteTopics, &sarama.DeleteTopicsRequest{Version: 3, Topics: []string{name}, Timeout: time.Minute})
	must(t, err)
	agenttest.Eventually(t, "the topic is gone", func() bool { return len(partitions(name)) == 0 })
}

// partitions returns a topic's partitions in order, or none if they cannot be found.
func partitions(topic string) []*sarama.PartitionMetadata {
	response, err := ask(1, (*sarama.Broker).GetMetadata, &sarama.MetadataRequest{Version: 9, Topics: []string{topic}})
	if err != nil {
		return nil
	}
	all := response.Topics[0].Partitions
	slices.SortFunc(all, func(a, b *sarama.PartitionMetadata) int { return int(a.ID - b.ID) })
	return all
}

// atLeader calls try with a partition's leader until it succeeds.
func atLeader(t testing.TB, what, topic string, partition int32, try func(leader int32) bool) {
	t.Helper()
	agenttest.Eventually(t, what, func() bool {
		all := partitions(topic)
		return len(all) > 0 && all[partition].Leader > 0 && try(all[partition].Leader)
	})
}

func leaderOf(t testing.TB, topic string, partition int32) (id int32) {
	t.Helper()
	atLeader(t, "there is a leader", topic, partition, func(leader int32) bool {
		id = leader
		return true
	})
	return id
}

// freeze suspends a broker until thaw is called or the test ends.
func freeze(t testing.TB, id int32) (thaw func()) {
	t.Helper()
	must(t, brokers[id].Freeze())
	thaw = func() { must(t, brokers[id].Thaw()) }
	t.Cleanup(thaw)
	return thaw
}

// leadFrom2 gives a partition that prefers broker 2 back to it.
func leadFrom2(t testing.TB, topic string, partition int32) {
	t.Helper()
	awaitInSync(t, topic)
	atLeader(t, "broker 2 leads", topic, partition, func(leader int32) bool {
		request := &sarama.ElectLeadersRequest{Version: 2, TimeoutMs: 5000, TopicPartitions: map[string][]int32{topic: {partition}}}
		_, err := ask(1, (*sarama.Broker).ElectLeaders, request)
		return err == nil && leader == 2
	})
}

// newLossyTopic makes a topic for electUncleanly.
func newLossyTopic(t testing.TB, name string) string {
	t.Helper()
	return newTopic(t, name, [][]int32{{2, 3}}, "unclean.leader.election.enable", "true")
}

// electUncleanly makes a topic lose the records that are written during doomed.
func electUncleanly(t testing.TB, topic string, doomed func()) {
	t.Helper()
	awaitInSync(t, topic)
	leader := leaderOf(t, topic, 0)
	follower := 5 - leader
	thawFollower := freeze(t, follower)
	atLeader(t, "the follower is out of sync", topic, 0, func(int32) bool {
		all := partitions(topic)
		return len(all) > 0 && slices.Equal(all[0].Isr, []int32{leader})
	})
	doomed()
	before := len(stored(t, topic, 0))
	thawLeader := freeze(t, leader)
	thawFollower()
	atLeader(t, "the follower leads", topic, 0, func(now int32) bool { return now == follower })
	// Once it answers as the leader, it takes nothing more from the old one.
	if after := len(stored(t, topic, 0)); after >= before {
		t.Fatalf("the election left %d of %d records", after, before)
	}
	thawLeader()
}
