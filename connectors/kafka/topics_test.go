package kafka

import (
	"maps"
	"testing"

	"github.com/IBM/sarama"
)

const noLeader = -1

// scriptEnds gives the topic "logs" a partition for each leader, which all end at one offset.
func scriptEnds(t *testing.T, scripted *sarama.MockBroker, end int64, leaders ...int32) {
	metadata := sarama.NewMockMetadataResponse(t).SetBroker(scripted.Addr(), 1)
	offsets := sarama.NewMockOffsetResponse(t)
	for index, id := range leaders {
		metadata.SetLeader("logs", int32(index), id)
		offsets.SetOffset("logs", int32(index), sarama.OffsetNewest, end)
	}
	script(t, scripted, map[string]sarama.MockResponse{"MetadataRequest": metadata, "OffsetRequest": offsets})
}

func checkStarts(t *testing.T, c *consumer, want ...int64) {
	t.Helper()
	for index, offset := range want {
		cl := &claim{consumer: c, partition: partition{"logs", int32(index)}, log: c.topics["logs"].logID, committed: commit{offset: unknown}}
		if got := cl.start(logView{end: 1000}).offset; got != offset {
			t.Errorf("partition %d starts at %d, want %d", index, got, offset)
		}
	}
}

func TestStartingAtTheLatestDoesNotWaitForAPartitionWithNoLeader(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	c := newConsumer(t, scripted.Addr())
	c.StartAt = "latest"
	scriptEnds(t, scripted, 100, 1, noLeader)
	if err := c.survey(); err != nil {
		t.Fatal(err)
	}
	checkStarts(t, c, 100, 0)
}

func TestADrainWaitsForEveryEndAndKeepsTheFirstThatItLearns(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	c := newConsumer(t, scripted.Addr())
	c.StartAt = "latest"
	c.env.Drain = true
	scriptEnds(t, scripted, 100, 1, noLeader)
	if c.survey() == nil {
		t.Fatal("the drain starts without an end")
	}
	scriptEnds(t, scripted, 900, 1, 1, 1)
	if err := c.survey(); err != nil {
		t.Fatal(err)
	}
	if want := (map[partition]int64{{"logs", 0}: 100, {"logs", 1}: 900, {"logs", 2}: 900}); !maps.Equal(c.ends, want) {
		t.Errorf("the ends are %v, want %v", c.ends, want)
	}
	checkStarts(t, c, 100, 900, 0)
}
