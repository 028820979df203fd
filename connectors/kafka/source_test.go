//go:build integration

package kafka

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestDrainPassesTransactionsAndEmptyPartitions(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "transactions", 2)
	config := sarama.NewConfig()
	config.Net.MaxOpenRequests = 1
	p := &config.Producer
	p.Idempotent = true
	p.RequiredAcks = sarama.WaitForAll
	p.Return.Successes = true
	p.Transaction.ID = topic
	p.Partitioner = sarama.NewManualPartitioner
	p.Retry.Max = 100
	producer := must(sarama.NewSyncProducer([]string{broker.Addr}, config))
	defer producer.Close()
	send := func(body string) {
		check(t, producer.BeginTxn())
		check(t, producer.SendMessages([]*sarama.ProducerMessage{{Topic: topic, Value: sarama.StringEncoder(body)}}))
	}
	send("committed")
	check(t, producer.CommitTxn())
	send("aborted")
	check(t, producer.AbortTxn())
	send("open")
	sameBodies(t, drain(t, topic, ""), agenttest.Lines("committed"))
	if got := committedOffset(topic, topic); got != 4 {
		t.Errorf("committed offset %d, want 4", got)
	}
	sameBodies(t, drain(t, topic, ""), nil)
	check(t, producer.AbortTxn())
}

func TestDeletedOffsetsAreCountedAsLost(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "retention", 1)
	write(t, topic, "", numbered(0, 10)...)
	sameBodies(t, drain(t, topic, "start_at = 'latest'"), nil)
	write(t, topic, "", numbered(10, 30)...)
	cluster := admin()
	defer cluster.Close()
	check(t, cluster.DeleteRecords(topic, map[int32]int64{0: 25}))
	a := drainWithLoss(t, reader(topic, "start_at = 'latest'"))
	sameBodies(t, a.Received("out"), numbered(25, 30))
	if lost := a.Component("in").Lost; lost != 15 {
		t.Errorf("lost %d, want 15", lost)
	}
}

func TestPatternFindsNewTopicsAndBadAvroIsSetAside(t *testing.T) {
	t.Parallel()
	a := agenttest.Start(t, setup(kafkaKeys("topic_pattern = 'new-.'\ngroup = 'new'\nrefresh_interval = '200ms'\nformat = 'flume_avro'"), "type = 'capture'"))
	write(t, "new-no", "format = 'flume_avro'", numbered(9, 10)...)
	write(t, "new-a", "", agenttest.Lines("not avro")...)
	write(t, "new-a", "format = 'flume_avro'", numbered(0, 1)...)
	a.Await("out", 1)
	write(t, "new-b", "format = 'flume_avro'", numbered(1, 2)...)
	agenttest.Eventually(t, "the second topic", func() bool { return len(distinct(a.Received("out"))) >= 2 })
	check(t, a.Stop())
	sameBodies(t, distinct(a.Received("out")), numbered(0, 2))
	if letters := a.DeadLetters(); len(letters) == 0 || letters[0].Body != "not avro" {
		t.Errorf("dead letters: %+v", letters)
	}
}

func TestStalledSinkCommitsNothingAndSurvivesRebalances(t *testing.T) {
	t.Parallel()
	const total = 5000
	topic := newTopic(t, "stalled", 4)
	s := reader(topic, "commit_interval = '10ms'\nbatch_size = 10")
	s.Config = strings.Replace(s.Config, "type = 'memory'", "type = 'memory'\ncapacity = 100", 1) + "\nbatch_size = 10"
	a := agenttest.Start(t, s)
	stall := func(context.Context, *pipeline.Batch) error { return errors.New("stalled") }
	a.Intercept("out", stall)
	write(t, topic, "", numbered(0, total)...)
	agenttest.Eventually(t, "full lag", func() bool { return a.Metric("in", "lag") == total })
	if got := committedOffset(topic, topic); got > 0 {
		t.Fatalf("offset %d was committed before its events were safe", got)
	}

	b := agenttest.Start(t, s)
	agenttest.Eventually(t, "two partitions each", func() bool { return a.Metric("in", "partitions") == 2 && b.Metric("in", "partitions") == 2 })
	b.Await("out", 1)
	check(t, b.Stop())
	agenttest.Eventually(t, "all partitions back", func() bool { return a.Metric("in", "partitions") == 4 })
	before := committedOffset(topic, topic)
	a.Intercept("out", nil)
	write(t, topic, "", numbered(total, total+100)...)
	arrived := func() []agenttest.Event { return distinct(append(a.Received("out"), b.Received("out")...)) }
	agenttest.Eventually(t, "every event", func() bool {
		now := committedOffset(topic, topic)
		if now < before {
			t.Fatalf("the offset went back from %d to %d", before, now)
		}
		before = now
		return len(arrived()) >= total+100 && a.Metric("in", "lag") == 0
	})
	check(t, a.Stop())
	sameBodies(t, arrived(), numbered(0, total+100))
	sameBodies(t, drain(t, topic, ""), nil)
}

func TestATopicCreatedAnewIsReadFromItsStartWithNewIDs(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "anew", 1)
	write(t, topic, "", numbered(0, 5)...)
	old := drain(t, topic, "")
	cluster := admin()
	defer cluster.Close()
	check(t, cluster.DeleteTopic(topic))
	newTopic(t, topic, 1)
	write(t, topic, "", numbered(5, 15)...)
	sameBodies(t, distinct(append(old, drain(t, topic, "")...)), numbered(0, 15))
}

func TestARestartWithAnInstanceIDFollowsChangesOfTopicsAndPartitions(t *testing.T) {
	t.Parallel()
	kept := newTopic(t, "static-kept", 1)
	removed := newTopic(t, "static-removed", 1)
	added := newTopic(t, "static-added", 1)
	start := func(other string) *agenttest.Agent {
		keys := kafkaKeys("topics = ['%s', '%s']\ngroup = 'static'\ninstance_id = 'one'\nsession_timeout = '5m'", kept, other)
		return agenttest.Start(t, setup(keys, "type = 'capture'"))
	}
	write(t, kept, "", numbered(0, 1)...)
	write(t, removed, "", numbered(1, 2)...)
	a := start(removed)
	a.Await("out", 2)
	check(t, a.Stop())

	write(t, removed, "", numbered(2, 3)...)
	write(t, added, "", numbered(3, 4)...)
	a = start(added)
	a.Await("out", 1)
	check(t, a.Stop())
	sameBodies(t, a.Received("out"), numbered(3, 4))
	if t.Failed() {
		return
	}

	cluster := admin()
	defer cluster.Close()
	check(t, cluster.CreatePartitions(kept, 2, nil, false))
	write(t, kept, "partition = 1", numbered(4, 5)...)
	a = start(added)
	a.Await("out", 1)
	check(t, a.Stop())
	sameBodies(t, a.Received("out"), numbered(4, 5))
}
