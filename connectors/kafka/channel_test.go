//go:build integration

package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/channeltest"
)

// channelOn is an agent whose channel has a topic and a group of the same name.
func channelOn(topic, keys string, ends ...string) agenttest.Setup {
	return through(kafkaKeys("topic = '%s'\ngroup = '%[1]s'\ncommit_interval = '50ms'\n%s", topic, keys), ends...)
}

func TestChannelContract(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"plain", "flume_avro"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			var topics atomic.Int32
			channeltest.Contract(t, Channel, func(t *testing.T) map[string]any {
				topic := newTopic(t, fmt.Sprintf("contract-%s-%d", format, topics.Add(1)), 1)
				return map[string]any{"brokers": broker.Addr, "topic": topic, "group": topic, "format": format, "commit_interval": "50ms"}
			})
		})
	}
}

func TestChannelWithNoSinkFeedsOneWithNoSource(t *testing.T) {
	t.Parallel()
	const topic = "tiers" // the channel creates it
	sent := numbered(0, 3000)
	for i, e := range sent {
		sent[i].ID = pipeline.DeriveID(rand.Text())
		e.Headers["topic"] = "upstream"
		e.Headers["offset"] = e.Body
		e.Headers["timestamp"] = "9000000000000"
	}
	s := through("type = 'kafka'\ncluster = 'main'\ntopic = 'tiers'\ngroup = 'tiers'\ncompression = 'lz4'", "in")
	s.Config += fmt.Sprintf("\n[clusters.main]\nbrokers = ['%s']", broker.Addr)
	front := agenttest.Start(t, s)
	front.Feed("in", sent...)
	agenttest.Eventually(t, "the lag", func() bool { return front.Component("c").Backlog.Events == len(sent) })

	// Had the front joined the group, it would hold the only partition.
	if got := agenttest.Drain(t, channelOn(topic, "", "out")).Received("out"); !reflect.DeepEqual(got, sent) {
		t.Errorf("got %d events, which are not the %d that were sent", len(got), len(sent))
	}
	agenttest.Eventually(t, "no lag", func() bool { return front.Component("c").Backlog.Events == 0 })
	check(t, front.Stop())
	sameBodies(t, agenttest.Drain(t, channelOn(topic, "", "out")).Received("out"), nil)
}

func TestChannelReadsTheRecordsOfOtherPrograms(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "foreign", 1)
	write(t, topic, "", agenttest.Event{Body: "not avro", Headers: headers{"timestamp": "1700000000000"}})
	write(t, topic, "format = 'flume_avro'", agenttest.Event{Body: "avro", Headers: headers{"host": "web"}})

	s := channelOn(topic, "format = 'flume_avro'", "out")
	first := agenttest.Drain(t, s).Received("out")
	if len(first) != 2 {
		t.Fatalf("got %+v", first)
	}
	if e := first[0]; e.Body != "not avro" || !strings.Contains(e.Headers["sluice_error"], "not an AvroFlumeEvent") || e.Headers["timestamp"] != "1700000000000" {
		t.Errorf("got %+v", e)
	}
	if e := first[1]; e.Body != "avro" || e.Headers["host"] != "web" || e.Headers["sluice_error"] != "" || e.ID == first[0].ID {
		t.Errorf("got %+v", e)
	}

	cluster := admin()
	defer cluster.Close()
	check(t, cluster.DeleteConsumerGroup(topic))
	if again := agenttest.Drain(t, s).Received("out"); !reflect.DeepEqual(again, first) {
		t.Errorf("read again as %+v, want %+v", again, first)
	}
}

func TestChannelSetsAsideWhatTheTopicCannotTake(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "narrow", 1, "max.message.bytes", "1000")
	good := numbered(0, 40)
	huge := agenttest.Lines(strings.Repeat("x", 2000))
	a := agenttest.Start(t, channelOn(topic, "", "in", "out"))
	a.Feed("in", slices.Concat(good[:20], huge, good[20:])...)
	a.Await("out", len(good))
	agenttest.Eventually(t, "the dead letter", func() bool { return a.Status().Total.DeadLettered == 1 })
	check(t, a.Stop())
	sameBodies(t, a.Received("out"), good)
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Body != huge[0].Body || !strings.Contains(letters[0].Reason, "max.message.bytes") {
		t.Errorf("dead letters: %.100v", letters)
	}
}

func TestChannelCountsDeletedOffsetsAsLost(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "expired", 1)
	write(t, topic, "", numbered(0, 10)...)
	agenttest.Drain(t, channelOn(topic, "", "out"))
	write(t, topic, "", numbered(10, 30)...)
	cluster := admin()
	defer cluster.Close()
	check(t, cluster.DeleteRecords(topic, map[int32]int64{0: 25}))
	a := drainWithLoss(t, channelOn(topic, "", "out"))
	sameBodies(t, a.Received("out"), numbered(25, 30))
	if lost := a.Component("c").Lost; lost != 15 {
		t.Errorf("lost %d, want 15", lost)
	}
}

func TestAgentsShareAChannelAndTakeOverFromAStalledOne(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "sharing", 4)
	sent := numbered(0, 5000)
	stalled := agenttest.Start(t, channelOn(topic, "", "in", "out"))
	var tried atomic.Bool
	stalled.Intercept("out", func(context.Context, *pipeline.Batch) error {
		tried.Store(true)
		return errors.New("stalled")
	})
	stalled.Feed("in", sent...)
	agenttest.Eventually(t, "a take", func() bool { return tried.Load() && stalled.Component("c").Backlog.Events == len(sent) })

	healthy := agenttest.Start(t, channelOn(topic, "", "out"))
	agenttest.Eventually(t, "two partitions each", func() bool {
		return stalled.Metric("c", "partitions") == 2 && healthy.Metric("c", "partitions") == 2
	})
	healthy.Await("out", 1)
	check(t, stalled.Stop())
	agenttest.Eventually(t, "no lag", func() bool {
		return len(distinct(healthy.Received("out"))) >= len(sent) && healthy.Component("c").Backlog.Events == 0
	})
	sameBodies(t, distinct(healthy.Received("out")), sent)
}
