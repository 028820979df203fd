//go:build integration

package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

func TestASourceFindsTheSuccessorOfAFrozenCoordinatorAndLeader(t *testing.T) {
	topic := newTopic(t, "successor", [][]int32{{2, 3, 1}})
	leadFrom2(t, offsetsTopic, movable)
	group := groupOn(movable, topic)
	s := agent(t, sourceKeys(group, topic), console)
	p := start(t, s)
	produce(t, topic, 0, numbered(0, 100))
	awaitCommitted(p, group, topic, 100)

	freeze(t, 2)
	produce(t, topic, 0, numbered(100, 200))
	awaitCommitted(p, group, topic, 200)
	p.AwaitLog("it does not answer")
	p.Until("it is well", func() bool {
		return strings.Count(p.Stderr(), "Kafka is failing") == strings.Count(p.Stderr(), "Kafka works again")
	})
	p.Stop()
	binary.SameSet(t, "both runs", slices.Concat(binary.Lines(p.Stdout()), drain(t, s)), numbered(0, 200))
}

func TestASourceStopsReadingWhileItHasNoCoordinator(t *testing.T) {
	topic := newTopic(t, "evicted", onBroker1)
	awaitInSync(t, offsetsTopic)
	group := groupOn(stranded, topic)
	p := start(t, agent(t, sourceKeys(group, topic), console))
	witness := start(t, agent(t, sourceKeys(groupOn(steady, "witness"), topic), console))
	produce(t, topic, 0, numbered(0, 100))
	awaitCommitted(p, group, topic, 100)

	thaw := freeze(t, 2)
	produce(t, topic, 0, numbered(100, 200)) // these cannot be committed
	p.AwaitLog("reading stops")
	produce(t, topic, 0, numbered(200, 300))
	awaitPrinted(witness, numbered(200, 300))
	if read := len(binary.Lines(p.Stdout())); read > 200 {
		t.Errorf("it has read %d records without a group", read-200)
	}
	thaw()
	awaitCommitted(p, group, topic, 300)
	p.Stop()
	binary.SameSet(t, "what was read", binary.Lines(p.Stdout()), numbered(0, 300))
}

func TestAChannelOutlastsAFrozenLeaderAndCoordinator(t *testing.T) {
	topic := newTopic(t, "channel", [][]int32{{2, 3, 1}})
	leadFrom2(t, offsetsTopic, movable)
	group := groupOn(movable, topic)
	s := binary.In(t, map[string]string{"in.log": "", "agent.toml": "[sources.in]\nchannels = ['c']\ntype = 'taildir'\npaths = ['in.log']\n" +
		"[channels.c]\n" + kafkaKeys() + groupKeys(group) + "topic = 'channel'\n[sinks.out]\nchannel = 'c'\n" + console})
	p := start(t, s)
	s.Append(t, "in.log", strings.Join(numbered(0, 100), "\n")+"\n")
	awaitCommitted(p, group, topic, 100)

	freeze(t, 2)
	s.Append(t, "in.log", strings.Join(numbered(100, 200), "\n")+"\n")
	awaitCommitted(p, group, topic, 200)
	p.AwaitLog("it does not answer")
	p.Stop()
	binary.SameLines(t, "what came out", binary.Lines(p.Stdout()), numbered(0, 200))
}
