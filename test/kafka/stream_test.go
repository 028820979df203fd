//go:build integration

package kafka

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// stream is a numbered stream of records into an alias of Elasticsearch, and the two agents that carry it.
type stream struct {
	*testing.T
	group  string
	agents [2]*binary.Process
	// sent counts the records so far.
	sent int
	// pace spaces out the searches, which are costly.
	pace *time.Ticker
}

const (
	alias       = "stream"
	plainTopic  = "stream-plain"
	packedTopic = "stream-compacted"
	lossyTopic  = "stream-lossy"
)

func TestEachRecordGivesOneDocumentThroughEveryFault(t *testing.T) {
	s := &stream{T: t, group: groupOn(movable, alias), pace: time.NewTicker(200 * time.Millisecond)}
	newTopic(t, plainTopic, [][]int32{{2, 3, 1}, {3, 1, 2}, {1, 2, 3}})
	newTopic(t, packedTopic, [][]int32{{3, 2, 1}}, compacting...)
	newLossyTopic(t, lossyTopic)
	leadFrom2(t, offsetsTopic, movable)
	search(t).Do(t, "PUT /stream-000001", `{"aliases": {"stream": {"is_write_index": true}}}`)
	// The commits lag behind, so that a crash or an eviction has records to repeat.
	source := kafkaKeys() + "group = '" + s.group + "'\nsession_timeout = '4s'\ntopic_pattern = 'stream-.*'\ncommit_interval = '3s'"
	s.agents[0] = start(t, agent(t, source, searchKeys(t, alias)))
	s.agents[1] = start(t, agent(t, source, searchKeys(t, alias)))
	s.sendAndAwait("the start")
	s.agents[0].Until("both agents have partitions", s.shared)

	s.compact()
	s.sendAndAwait("compaction")

	thaw := freeze(t, 2)
	s.sendAndAwait("a frozen leader and coordinator")
	thaw()

	electUncleanly(t, lossyTopic, func() {
		s.sendTo(lossyTopic, 0)
		s.await("records that only the leader has")
	})
	s.sendAndAwait("an unclean election")

	s.send()
	s.killCoordinator()
	s.sendAndAwait("a killed leader and coordinator")

	s.agents[0].Kill()
	search(t).Do(t, "POST /stream/_rollover", "")
	search(t).Do(t, "PUT /stream-000001/_block/write", "")
	s.agents[0] = start(t, agent(t, source, searchKeys(t, alias)))
	s.sendAndAwait("a killed agent, a rollover and a block of the old index")

	search(t).Do(t, "PUT /stream-000002/_block/write", "")
	s.send()
	s.agents[0].Until("an agent is refused", func() bool { return s.logged("cluster_block_exception") })
	search(t).Do(t, "PUT /stream-000002/_settings", `{"index.blocks.write": false}`)
	s.sendAndAwait("a block of the write index")

	for _, p := range s.agents {
		p.Stop()
	}
	drain(t, agent(t, source, searchKeys(t, alias)))
	binary.SameSet(t, "the documents", documents(t, alias), numbered(0, s.sent))
}

func (s *stream) sendTo(topic string, partition int32) {
	const records = 100
	produce(s, topic, partition, numbered(s.sent, s.sent+records))
	s.sent += records
}

func (s *stream) send() {
	for partition := range int32(3) {
		s.sendTo(plainTopic, partition)
	}
	s.sendTo(packedTopic, 0)
	s.sendTo(lossyTopic, 0)
}

func (s *stream) sendAndAwait(fault string) {
	s.send()
	s.await(fault)
}

// await waits until every record has a document.
func (s *stream) await(fault string) {
	s.agents[1].Until("all is indexed after "+fault, func() bool {
		<-s.pace.C
		return len(slices.Compact(slices.Sorted(slices.Values(documents(s, alias))))) >= s.sent
	})
	s.Logf("%d records are indexed after %s", s.sent, fault)
}

// compact has the cleaner remove records that were read, by writing their keys again with new numbers.
func (s *stream) compact() {
	keys := stored(s, packedTopic, 0)
	produceKeyed(s, packedTopic, 0, keys, numbered(s.sent, s.sent+len(keys)), time.Now())
	s.sent += len(keys)
	s.agents[1].Until("the topic is compacted", func() bool {
		if s.sent < 2000 { // a later record closes the segment
			produce(s, packedTopic, 0, numbered(s.sent, s.sent+1))
			s.sent++
		}
		return !slices.Contains(stored(s, packedTopic, 0), keys[0])
	})
}

// killCoordinator kills broker 2 while it has that role, and starts it again when the test ends.
func (s *stream) killCoordinator() {
	leadFrom2(s, offsetsTopic, movable)
	leadFrom2(s, plainTopic, 0)
	awaitInSync(s, lossyTopic)
	must(s, brokers[2].Kill())
	s.Cleanup(func() { must(s, brokers[2].Start(context.Background())) })
}

func (s *stream) logged(text string) bool {
	return strings.Contains(s.agents[0].Stderr()+s.agents[1].Stderr(), text)
}

// shared reports whether two members of the group have partitions.
func (s *stream) shared() bool {
	counts := assignments(s, s.group)
	return len(counts) == 2 && !slices.Contains(counts, 0)
}
