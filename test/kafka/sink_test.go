//go:build integration

package kafka

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestOldEventsAreKeptForTheTopicsWholeRetention(t *testing.T) {
	t.Parallel()
	const week = "604800000"
	old := time.Now().Add(-8 * 24 * time.Hour)
	from := newTopic(t, "old", onBroker1)
	to := newTopic(t, "week", onBroker1, "retention.ms", week)
	produceAt(t, from, 0, numbered(0, 1000), old)
	drain(t, agent(t, sourceKeys(groupOn(steady, from), from), kafkaKeys()+"topic = 'week'"))

	// The second of these is deleted by a check that began after the sink had written.
	for _, name := range []string{"expired-1", "expired-2"} {
		produceAt(t, newTopic(t, name, onBroker1, "retention.ms", week), 0, numbered(0, 1), old)
		agenttest.Eventually(t, "retention is checked", func() bool { return len(stored(t, name, 0)) == 0 })
	}
	binary.SameSet(t, "what is kept", stored(t, to, 0), numbered(0, 1000))
}

func awaitStored(t *testing.T, p *binary.Process, topic string, partition int32, records int) {
	t.Helper()
	p.Until("the records are in "+topic, func() bool { return len(stored(t, topic, partition)) >= records })
}

func TestAMissingTopicHoldsBackOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"early", "late", "copy-early"} {
		newTopic(t, topic, onBroker1)
	}
	p := start(t, agent(t, sourceKeys(groupOn(steady, "copier"), "early", "late"), kafkaKeys()+"topic = 'copy-%{topic}'"))
	for first := 0; first < 300; first += 100 {
		produce(t, "late", 0, numbered(first, first+100))
		p.AwaitLog("copy-late")
		produce(t, "early", 0, numbered(first, first+100))
		awaitStored(t, p, "copy-early", 0, first+100)
	}
	newTopic(t, "copy-late", onBroker1)
	awaitStored(t, p, "copy-late", 0, 300)
	p.Stop()
	binary.SameLines(t, "copy-early", stored(t, "copy-early", 0), numbered(0, 300))
	binary.SameLines(t, "copy-late", stored(t, "copy-late", 0), numbered(0, 300))
}

func TestAFrozenLeaderHoldsBackOnlyItsOwnPartition(t *testing.T) {
	from := newTopic(t, "halves", [][]int32{{1}, {1}})
	to := newTopic(t, "copy-halves", [][]int32{{1}, {2}})
	sink := kafkaKeys() + "topic = 'copy-halves'\npartition_header = 'partition'\ntimeout = '6s'"
	p := start(t, agent(t, sourceKeys(groupOn(steady, from), from), sink))
	produce(t, from, 1, numbered(0, 100))
	awaitStored(t, p, to, 1, 100)

	thaw := freeze(t, 2)
	for first := 100; first < 400; first += 100 {
		produce(t, from, 1, numbered(first, first+100))
		p.AwaitLog("copy-halves")
		produce(t, from, 0, numbered(first, first+100))
		awaitStored(t, p, to, 0, first)
	}
	thaw()
	awaitStored(t, p, to, 1, 400)
	p.Stop()
	binary.SameLines(t, "partition 0", stored(t, to, 0), numbered(100, 400))
	binary.SameLines(t, "partition 1", stored(t, to, 1), numbered(0, 400))
}

func TestAChannelPutsNothingIntoACompactedTopic(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "forgetful", onBroker1, compacting...)
	from := newTopic(t, "remembered", onBroker1)
	produce(t, from, 0, numbered(0, 10))
	group := groupOn(steady, from)
	p := start(t, binary.In(t, map[string]string{"agent.toml": "[sources.in]\nchannels = ['c']\n" + sourceKeys(group, from) +
		"[channels.c]\n" + kafkaKeys() + "topic = 'forgetful'\ngroup = 'forgetful'"}))
	p.Until("it refuses or stores", func() bool { return strings.Contains(p.Stderr(), "cleanup.policy") || committed(group, from, 0) > 0 })
	binary.SameSet(t, "what is stored", stored(t, topic, 0), nil)
}
