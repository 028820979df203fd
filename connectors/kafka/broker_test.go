//go:build integration

package kafka

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// broker is shared. A test that stops it must not be parallel.
var broker *servers.Kafka

func TestMain(m *testing.M) {
	var err error
	if broker, err = servers.StartKafka(context.Background(), servers.KafkaConfig{}); err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func admin() sarama.ClusterAdmin { return must(sarama.NewClusterAdmin([]string{broker.Addr}, nil)) }

// newTopic makes a topic. settings are pairs of name and value.
func newTopic(t testing.TB, name string, partitions int32, settings ...string) string {
	t.Helper()
	a := admin()
	defer a.Close()
	detail := &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1, ConfigEntries: map[string]*string{}}
	for pair := range slices.Chunk(settings, 2) {
		detail.ConfigEntries[pair[0]] = &pair[1]
	}
	check(t, a.CreateTopic(name, detail, false))
	return name
}

func committedOffset(group, topic string) int64 {
	a := admin()
	defer a.Close()
	return must(a.ListConsumerGroupOffsets(group, map[string][]int32{topic: {0}})).GetBlock(topic, 0).Offset
}

func kafkaKeys(format string, args ...any) string {
	return fmt.Sprintf("type = 'kafka'\nbrokers = ['%s']\n", broker.Addr) + fmt.Sprintf(format, args...)
}

func writer(topic, keys string) agenttest.Setup {
	return setup("type = 'feed'", kafkaKeys("topic = '%s'\n%s", topic, keys))
}

// reader reads a topic in the group of the same name.
func reader(topic, keys string) agenttest.Setup {
	return setup(kafkaKeys("topics = ['%s']\ngroup = '%[1]s'\n%s", topic, keys), "type = 'capture'")
}

// write delivers events and returns the dead letters.
func write(t testing.TB, topic, keys string, events ...agenttest.Event) []agenttest.DeadLetter {
	t.Helper()
	a := agenttest.Start(t, writer(topic, keys))
	a.Feed("in", events...)
	check(t, a.Stop())
	return a.DeadLetters()
}

func drain(t testing.TB, topic, keys string) []agenttest.Event {
	t.Helper()
	return agenttest.Drain(t, reader(topic, keys)).Received("out")
}

func drainWithLoss(t testing.TB, s agenttest.Setup) *agenttest.Agent {
	t.Helper()
	s.Drain = true
	a := agenttest.Start(t, s)
	if err := a.Wait(); err == nil || !strings.Contains(err.Error(), "were lost") {
		t.Errorf("the drain ended with %v", err)
	}
	return a
}

// numbered returns keyed events whose bodies count from first up to end.
func numbered(first, end int) (events []agenttest.Event) {
	for n := first; n < end; n++ {
		events = append(events, agenttest.Event{Body: strconv.Itoa(n), Headers: map[string]string{"key": strconv.Itoa(n)}})
	}
	return events
}

// sameBodies compares in any order.
func sameBodies(t testing.TB, got, want []agenttest.Event) {
	t.Helper()
	g := slices.Sorted(slices.Values(agenttest.Bodies(got)))
	w := slices.Sorted(slices.Values(agenttest.Bodies(want)))
	if !slices.Equal(g, w) {
		t.Errorf("got %d events, want %d; they start %.20q and %.20q", len(g), len(w), g[:min(5, len(g))], w[:min(5, len(w))])
	}
}

// distinct drops repeats by id, as an idempotent sink would.
func distinct(events []agenttest.Event) []agenttest.Event {
	seen := map[[16]byte]bool{}
	return slices.DeleteFunc(slices.Clone(events), func(e agenttest.Event) bool {
		defer func() { seen[e.ID] = true }()
		return seen[e.ID]
	})
}
