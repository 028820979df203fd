//go:build integration

package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// cluster is a Kafka and an Elasticsearch.
type cluster struct {
	kafka  *servers.Kafka
	search *servers.Elasticsearch
}

func TestTheKafkaExamples(t *testing.T) {
	c := cluster{
		servers.Use(t, servers.SharedKafka),
		servers.Use(t, servers.SharedElasticsearch),
	}
	t.Run("tail to Kafka", c.tailToKafka)
	t.Run("Kafka to Elasticsearch, killed three times", c.killed)
	t.Run("three agents share a group, one dies and one joins", c.scaledOut)
}

const partitions = 6

// newTopic returns the name of a new topic, which suits a group and an index too.
func (c cluster) newTopic(t *testing.T) string {
	name := "e2e-" + strings.ToLower(rand.Text())
	if err := c.kafka.CreateTopic(name, partitions); err != nil {
		t.Fatal(err)
	}
	return name
}

// example returns a copy of an example, with its topic, group and index given a name of their own.
func (c cluster) example(t *testing.T, example, name string) binary.Shell {
	s := binary.Example(t, example)
	s.Env = []string{"KAFKA=" + c.kafka.Addr, "ELASTICSEARCH=" + c.search.URL}
	s.Append(t, "test.toml", strings.NewReplacer(`"access"`, `"`+name+`"`, `"sluice"`, `"`+name+`"`).Replace(s.Read(t, "agent.toml")))
	return s
}

func (c cluster) indexer(t *testing.T, name, agent string) binary.Shell {
	s := c.example(t, "kafka-to-elasticsearch", name)
	s.BuildFilters(t, "access-log-rust")
	s.Env = append(s.Env, "AGENT="+agent)
	return s
}

// produce sends requests with a client of its own, so that their ids come from their offsets.
func (c cluster) produce(t *testing.T, topic string, from, to int) {
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Net.MaxOpenRequests = 1
	config.Metadata.Retry.Max = 100
	config.Producer.Retry.Max = 100
	producer, err := sarama.NewSyncProducer([]string{c.kafka.Addr}, config)
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	var records []*sarama.ProducerMessage
	for n := from; n < to; n++ {
		records = append(records, &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(accesslog.Nth(n).Line())})
	}
	if err := producer.SendMessages(records); err != nil {
		t.Fatal(err)
	}
}

func sameSet(t *testing.T, got []string, n int, want func(accesslog.Request) string) {
	t.Helper()
	var all []string
	for i := range n {
		all = append(all, want(accesslog.Nth(i)))
	}
	binary.SameLines(t, "what arrived, sorted", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(all)))
}

func (c cluster) tailToKafka(t *testing.T) {
	const lines = 20_000
	name := c.newTopic(t)
	s := c.example(t, "tail-to-kafka", name)
	if err := os.WriteFile(filepath.Join(s.Dir, "logs/access.log"), []byte(accesslog.Log(0, lines/2)), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Run(t, 0, "run", "test.toml", "--drain")
	s.Append(t, "logs/access.log", accesslog.Log(lines/2, lines))
	s.Run(t, 0, "run", "test.toml", "--drain")

	consumer, err := sarama.NewConsumer([]string{c.kafka.Addr}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	client, err := sarama.NewClient([]string{c.kafka.Addr}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var got []string
	for partition := range int32(partitions) {
		end, endErr := client.GetOffset(name, partition, sarama.OffsetNewest)
		records, err := consumer.ConsumePartition(name, partition, 0)
		if err != nil || endErr != nil {
			t.Fatal(err, endErr)
		}
		for range end {
			got = append(got, string((<-records.Messages()).Value))
		}
		records.AsyncClose()
	}
	sameSet(t, got, lines, accesslog.Request.Line)
}

func (c cluster) killed(t *testing.T) {
	const records = 100_000
	name := c.newTopic(t)
	s := c.indexer(t, name, "only")
	x := index{t, c.search.URL, name}
	for life := range 3 {
		// Each life has work of its own, and is killed as soon as some of that shows.
		before := x.count()
		c.produce(t, name, life*records/3, (life+1)*records/3)
		p := s.Start(t, "run", "test.toml")
		p.Until("it indexes more", func() bool { return x.count() > before })
		p.Kill()
		t.Logf("killed at %d documents", x.count())
	}
	s.Run(t, 0, "run", "test.toml", "--drain")
	sameSet(t, x.documents(), records, accesslog.Request.JSON)
}

func hasPartitions(admin sarama.ClusterAdmin, group, agent string) bool {
	groups, _ := admin.DescribeConsumerGroups([]string{group}) // the caller asks again
	for _, g := range groups {
		for _, member := range g.Members {
			assigned, _ := member.GetMemberAssignment()
			if member.GroupInstanceId != nil && *member.GroupInstanceId == agent && assigned != nil && len(assigned.Topics[group]) > 0 {
				return true
			}
		}
	}
	return false
}

func (c cluster) scaledOut(t *testing.T) {
	const wave = 2000
	topic := c.newTopic(t)
	x := index{t, c.search.URL, topic}
	sent := 0
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0
	admin, err := sarama.NewClusterAdmin([]string{c.kafka.Addr}, config)
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	load := func() {
		c.produce(t, topic, sent, sent+wave)
		sent += wave
	}
	start := func(agent string) *binary.Process { return c.indexer(t, topic, agent).Start(t, "run", "test.toml") }
	// loadUntilAssigned keeps the load on until an agent has been given partitions.
	loadUntilAssigned := func(agent string, p *binary.Process) {
		p.Until(agent+" has partitions", func() bool {
			if sent < 40*wave && x.count() > sent-2*wave {
				load()
			}
			return hasPartitions(admin, topic, agent)
		})
	}

	load()
	agents := []*binary.Process{start("a"), start("b"), start("c")}
	for i, name := range []string{"a", "b", "c"} {
		loadUntilAssigned(name, agents[i])
	}
	load()
	agents[0].Kill()
	load()
	agents[0] = start("d")
	loadUntilAssigned("d", agents[0])
	load()
	agents[0].Until("all is indexed", func() bool { return x.count() >= sent })
	for _, p := range agents {
		p.Stop()
	}
	sameSet(t, x.documents(), sent, accesslog.Request.JSON)
}
