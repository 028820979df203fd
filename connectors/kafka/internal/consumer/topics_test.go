package consumer

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
)

const noLeader = -1

// scriptEnds gives the topic "logs" a partition for each leader, which all end at one offset.
func scriptEnds(t *testing.T, broker *kafkatest.Broker, end int64, leaders ...int32) {
	metadata := sarama.NewMockMetadataResponse(t).SetBroker(broker.Addr(), 1)
	offsets := sarama.NewMockOffsetResponse(t)
	for index, id := range leaders {
		metadata.SetLeader("logs", int32(index), id)
		offsets.SetOffset("logs", int32(index), sarama.OffsetNewest, end)
	}
	broker.Script(kafkatest.Responses{"MetadataRequest": metadata, "OffsetRequest": offsets})
}

func checkStarts(t *testing.T, c *consumer, want ...int64) {
	t.Helper()
	for index, offset := range want {
		r := &reader{consumer: c, partition: logs(int32(index)), topic: c.topics["logs"].Identity, committed: client.Commit{Offset: unknown}}
		if got := r.startPosition(logView{end: 1000}).offset; got != offset {
			t.Errorf("partition %d starts at %d, want %d", index, got, offset)
		}
	}
}

func TestStartingAtTheLatestDoesNotWaitForAPartitionWithNoLeader(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	c := idleConsumer(t, broker.Addr())
	c.StartAt = "latest"
	scriptEnds(t, broker, 100, 1, noLeader)
	if err := c.findInitialState(); err != nil {
		t.Fatal(err)
	}
	checkStarts(t, c, 100, 0)
}

func TestADrainWaitsForEveryEndAndKeepsTheFirstThatItLearns(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	c := idleConsumer(t, broker.Addr())
	c.StartAt = "latest"
	c.Env.Drain = true
	scriptEnds(t, broker, 100, 1, noLeader)
	if c.findInitialState() == nil {
		t.Fatal("the drain starts without an end")
	}
	scriptEnds(t, broker, 900, 1, 1, 1)
	if err := c.findInitialState(); err != nil {
		t.Fatal(err)
	}
	if want := (map[client.Partition]int64{logs(0): 100, logs(1): 900, logs(2): 900}); !maps.Equal(c.initialEnds, want) {
		t.Errorf("the ends are %v, want %v", c.initialEnds, want)
	}
	checkStarts(t, c, 100, 900, 0)
}

func TestAPatternIncludesNoStateTopic(t *testing.T) {
	s := Subscription{TopicPattern: ".*"}
	if err := errors.Join(s.Check(), s.CarryState("mine")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"logs": true, "mine": false, DefaultStateTopic("another group"): false} {
		if s.includes(name, client.TopicMetadata{}) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestEveryGroupHasAValidStateTopic(t *testing.T) {
	for group, want := range map[string]string{
		"my.app_1":               "sluice-state-my.app_1",
		"é/ x":                   "sluice-state----x",
		strings.Repeat("g", 300): "sluice-state-" + strings.Repeat("g", 236),
	} {
		if got := DefaultStateTopic(group); got != want || !client.ValidTopicName(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
