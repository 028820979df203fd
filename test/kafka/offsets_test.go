//go:build integration

package kafka

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestRecordsThatReplaceLostOnesAreReadAndHaveTheirOwnIDs(t *testing.T) {
	topic := newLossyTopic(t, "unclean")
	runningGroup := groupOn(steady, "running")
	source := keysOf(brokers[1].Addr) + "topics = ['unclean']\n"
	stopped := agent(t, source+groupKeys(groupOn(steady, "stopped")), console)
	indexer := agent(t, source+groupKeys(runningGroup), searchKeys(t, topic))
	var running *binary.Process
	produce(t, topic, 0, numbered(0, 100))
	electUncleanly(t, topic, func() {
		produce(t, topic, 0, numbered(100, 200))
		binary.SameSet(t, "before the election", drain(t, stopped), numbered(0, 200))
		running = start(t, indexer)
		awaitCommitted(running, runningGroup, topic, 200)
	})
	for first := 200; first < 500; first += 30 {
		produce(t, topic, 0, numbered(first, first+30))
	}
	binary.SameSet(t, "the log", stored(t, topic, 0), slices.Concat(numbered(0, 100), numbered(200, 500)))

	t.Run("an agent that was stopped", func(t *testing.T) {
		binary.SameSet(t, "after the election", drain(t, stopped), numbered(200, 500))
	})
	awaitCommitted(running, runningGroup, topic, 400)
	running.Stop()
	binary.SameSet(t, "the documents", documents(t, topic), numbered(0, 500))
}

func TestATopicThatIsMadeAgainIsReadWholeFromLatest(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "again", onBroker1)
	group := groupOn(steady, topic)
	produce(t, topic, 0, numbered(0, 100))
	p := start(t, agent(t, sourceKeys(group, topic)+"start_at = 'latest'", console))
	awaitCommitted(p, group, topic, 100)
	deleteTopic(t, topic)
	newTopic(t, topic, onBroker1)
	produce(t, topic, 0, numbered(100, 400))
	awaitPrinted(p, numbered(100, 400))
	p.Stop()
	binary.SameSet(t, "what was read", binary.Lines(p.Stdout()), numbered(100, 400))
}

func TestAnOffsetThatAMirrorCopiedIsUsed(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "mirrored", onBroker1)
	produce(t, topic, 0, numbered(0, 100))
	for name, note := range map[string]string{
		"first":  "sluice/1 topic=q1Sh-9_ISia_zwGINzRvyQ",
		"second": `sluice/2 cluster="elsewhere" topic="mirrored" id="q1Sh-9_ISia_zwGINzRvyQ" epoch=7 since=5`,
	} {
		for _, startAt := range []string{"earliest", "latest"} {
			group := groupOn(steady, name+startAt)
			agenttest.Eventually(t, "the offset is copied", func() bool {
				request := &sarama.OffsetCommitRequest{Version: 7, ConsumerGroup: group, ConsumerGroupGeneration: -1}
				request.AddBlockWithLeaderEpoch(topic, 0, 60, -1, 0, note)
				response, err := ask(1, (*sarama.Broker).CommitOffset, request)
				return err == nil && response.Errors[topic][0] == sarama.ErrNoError
			})
			binary.SameSet(t, group, drain(t, agent(t, sourceKeys(group, topic)+"start_at = '"+startAt+"'", console)), numbered(60, 100))
		}
	}
}

// compacting are the settings of a topic that is compacted at once.
var compacting = []string{"cleanup.policy", "compact", "min.cleanable.dirty.ratio", "0", "segment.ms", "1"}

// The cleaner keeps the last batch of each producer, even with no record in it.
func TestADrainPassesBatchesThatCompactionEmptied(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "emptied", onBroker1, compacting...)
	for range 3 {
		produce(t, topic, 0, numbered(0, 1000))
	}
	for _, last := range numbered(1000, 1002) { // the newest segment is never compacted
		produceAt(t, topic, 0, []string{last}, time.Now().Add(time.Minute))
	}
	agenttest.Eventually(t, "the topic is compacted", func() bool { return len(stored(t, topic, 0)) == 1002 })
	group := groupOn(steady, topic)
	binary.SameSet(t, "what was read", drain(t, agent(t, sourceKeys(group, topic), console)), numbered(0, 1002))
	if got := committed(group, topic, 0); got != 3002 {
		t.Errorf("offset %d is committed, want 3002", got)
	}
}

func TestSourcesThatWouldTakeRecordsFromEachOtherAreRefused(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "rivals", onBroker1)
	produce(t, topic, 0, numbered(0, 2000))
	two := func(second string) binary.Shell {
		s := agent(t, sourceKeys(groupOn(steady, topic), topic), console)
		s.Append(t, "agent.toml", "[sources.other]\nchannels = ['d']\n"+second+
			"[channels.d]\ntype = 'memory'\n[sinks.copy]\nchannel = 'd'\n"+console)
		return s
	}
	refusal := two(sourceKeys(groupOn(steady, topic), topic)).Run(t, 2, "check", "agent.toml")
	if said := refusal.Stdout() + refusal.Stderr(); !strings.Contains(said, "its own group") {
		t.Errorf("check says %q", said)
	}
	advised := two(sourceKeys(groupOn(steady, "own"), topic))
	binary.SameSet(t, "with a group each", drain(t, advised), slices.Repeat(numbered(0, 2000), 2))
}
