//go:build integration

package kafka

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/producer"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

type headers = map[string]string

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	for compression, format := range map[string]string{"none": "plain", "gzip": "flume_avro", "snappy": "plain", "lz4": "flume_avro", "zstd": "plain"} {
		topic := newTopic(t, "trip-"+compression, 1, "cleanup.policy", "compact")
		keys := fmt.Sprintf("format = '%s'\nid_header = 'id'\n", format)
		sent := []agenttest.Event{
			{Body: "a\x00\xff", Headers: headers{"key": "k", "timestamp": "1700000000500", "host": "web", "empty": ""}},
			{Body: "", Headers: headers{"key": "", "timestamp": "1700000000000"}},
			{NoBody: true, Headers: headers{"key": "k", "timestamp": "1700000000900", "why": "deleted"}},
		}
		for i := range sent {
			sent[i].ID = pipeline.DeriveID(rand.Text())
			sent[i].Headers["topic"] = "elsewhere"
		}
		write(t, topic, keys+"compression = '"+compression+"'", sent...)
		for i, e := range sent {
			e.Headers["topic"] = topic
			e.Headers["partition"] = "0"
			e.Headers["offset"] = fmt.Sprint(i)
		}
		if got := drain(t, topic, keys); !reflect.DeepEqual(got, sent) {
			t.Errorf("%s:\n got %+v\nwant %+v", topic, got, sent)
		}
	}
}

func TestJavaPutsAKeyInTheSamePartition(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "keys", 7)
	events := numbered(0, 50)
	lines := ""
	for _, e := range events {
		lines += e.Body + "\t" + e.Body + "\n"
	}
	java := broker.Tool(t.Context(), "org.apache.kafka.tools.ConsoleProducer", "--bootstrap-server", broker.Addr, "--topic", topic, "--property", "parse.key=true")
	java.Stdin = strings.NewReader(lines)
	check(t, java.Run())
	write(t, topic, "", events...)
	places := map[string]int{}
	for _, e := range drain(t, topic, "") {
		places[e.Headers["key"]+" in "+e.Headers["partition"]]++
	}
	for place, n := range places {
		if n != 2 {
			t.Errorf("only one client put %s", place)
		}
	}
	if len(places) != len(events) {
		t.Errorf("got %d places", len(places))
	}
}

func TestOnlyTheEventsAtFaultAreRejected(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "picky", 1, "max.message.bytes", "1000", "cleanup.policy", "compact")
	good := numbered(0, 99)
	for _, e := range good {
		e.Headers["to"] = topic
		e.Headers["shard"] = "0"
	}
	bad := []agenttest.Event{
		{Body: strings.Repeat("x", 2000), Headers: headers{"to": topic, "key": "k"}},
		{Body: "no key", Headers: headers{"to": topic}},
		{Body: "future", Headers: headers{"to": topic, "key": "k", "timestamp": "9000000000000"}},
		{Body: "no such partition", Headers: headers{"to": topic, "key": "k", "shard": "1"}},
		{Body: "illegal topic", Headers: headers{"to": "a/b"}},
		{Body: "no topic"},
	}
	var rejected []agenttest.Event
	for _, letter := range write(t, "%{to}", "partition_header = 'shard'\ntimestamp_header = 'timestamp'", append(append(good[:50:50], bad...), good[50:]...)...) {
		rejected = append(rejected, letter.Event)
	}
	sameBodies(t, rejected, bad)
	if got := agenttest.Bodies(drain(t, topic, "")); !reflect.DeepEqual(got, agenttest.Bodies(good)) {
		t.Errorf("got %q", got)
	}
}

func TestTopicToTopicDoesNotLoop(t *testing.T) {
	t.Parallel()
	from := newTopic(t, "loop-from", 3)
	events := numbered(0, 5000)
	write(t, from, "", events...)
	agenttest.Drain(t, setup(kafkaKeys("topics = ['loop-from']\ngroup = 'copy'"), kafkaKeys("topic = 'loop-to'")))
	sameBodies(t, drain(t, "loop-to", ""), events)
	sameBodies(t, drain(t, from, ""), events)
}

// newProducer returns the producer of a sink, without an agent that would try its writes again.
func newProducer(t testing.TB, addr, topic string) *producer.Producer {
	p := producer.New(producer.Config{
		Cluster: &client.Cluster{Brokers: []string{addr}},
		Codec:   new(codec.Codec),
		Routing: producer.Routing{Topic: must(template.Parse(topic))},
	})
	t.Cleanup(p.Close)
	return p
}

func TestABatchWhoseResponseWasLostIsStoredOnce(t *testing.T) {
	t.Parallel()
	topic := newTopic(t, "doubt", 3)
	var losing atomic.Bool
	addr := kafkatest.Proxy(t, broker.Addr, func(key uint16, _ []byte) bool { return key != kafkatest.ProduceKey || !losing.Load() })
	p := newProducer(t, addr, topic)
	batch := func(bodies ...string) *pipeline.Batch { return agenttest.Batch(agenttest.Lines(bodies...)...) }
	loseResponses := func(b *pipeline.Batch) {
		losing.Store(true)
		defer losing.Store(false)
		if p.Write(t.Context(), b) == nil {
			t.Fatal("a write with no response succeeded")
		}
	}
	first := batch("a")
	agenttest.Eventually(t, "the first write", func() bool { return p.Write(t.Context(), first) == nil })
	repeated := batch("b", "c")
	loseResponses(repeated)
	check(t, p.Write(t.Context(), repeated))
	// Other records must not get the sequence numbers of those in doubt, or the broker would drop them.
	loseResponses(batch("d", "e"))
	check(t, p.Write(t.Context(), batch("f", "g")))
	sameBodies(t, drain(t, topic, ""), agenttest.Lines("a", "b", "c", "d", "e", "f", "g"))
}

func BenchmarkWrite(b *testing.B) {
	p := newProducer(b, broker.Addr, "benchmark")
	batch := agenttest.Batch(slices.Repeat(agenttest.Lines(strings.Repeat("x", 200)), 1000)...)
	agenttest.Eventually(b, "the first write", func() bool { return p.Write(b.Context(), batch) == nil })
	b.ReportAllocs()
	for b.Loop() {
		check(b, p.Write(b.Context(), batch))
	}
}
