//go:build integration

package kafka

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// produce stores one batch exactly once, with each value as its own key.
func produce(t testing.TB, topic string, partition int32, values []string) {
	t.Helper()
	produceKeyed(t, topic, partition, values, values, time.Now())
}

func produceAt(t testing.TB, topic string, partition int32, values []string, at time.Time) {
	t.Helper()
	produceKeyed(t, topic, partition, values, values, at)
}

func produceKeyed(t testing.TB, topic string, partition int32, keys, values []string, at time.Time) {
	t.Helper()
	batch := &sarama.RecordBatch{Version: 2, FirstTimestamp: at, MaxTimestamp: at, LastOffsetDelta: int32(len(values) - 1)}
	for i, value := range values {
		batch.Records = append(batch.Records, &sarama.Record{OffsetDelta: int64(i), Key: []byte(keys[i]), Value: []byte(value)})
	}
	agenttest.Eventually(t, "there is a producer id", func() bool {
		response, err := ask(1, (*sarama.Broker).InitProducerID, &sarama.InitProducerIDRequest{Version: 2})
		if err != nil {
			return false
		}
		batch.ProducerID = response.ProducerID
		return response.Err == sarama.ErrNoError
	})
	atLeader(t, "the records are stored", topic, partition, func(leader int32) bool {
		request := &sarama.ProduceRequest{Version: 8, RequiredAcks: sarama.WaitForAll, Timeout: 4000}
		request.AddBatch(topic, partition, batch)
		response, err := ask(leader, (*sarama.Broker).Produce, request)
		return err == nil && response.GetBlock(topic, partition).Err == sarama.ErrNoError
	})
}

// stored returns the values that a small partition holds.
func stored(t testing.TB, topic string, partition int32) (values []string) {
	t.Helper()
	records, _ := storedRecords(t, topic, partition)
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

// storedRecords returns the records that a small partition holds, and the offset after them.
func storedRecords(t testing.TB, topic string, partition int32) (all []*sarama.Record, end int64) {
	t.Helper()
	from := int64(0)
	atLeader(t, "the partition is read", topic, partition, func(leader int32) bool {
		request := &sarama.FetchRequest{Version: 11, MaxBytes: 50 << 20, SessionEpoch: -1}
		request.AddBlock(topic, partition, from, 50<<20, -1)
		response, err := ask(leader, (*sarama.Broker).Fetch, request)
		if err != nil {
			return false
		}
		block := response.GetBlock(topic, partition)
		if block.Err == sarama.ErrOffsetOutOfRange { // these tests' partitions are deleted whole
			return true
		}
		for _, records := range block.RecordsSet {
			all = append(all, records.RecordBatch.Records...)
			from = records.RecordBatch.LastOffset() + 1
		}
		return block.Err == sarama.ErrNoError && from >= block.HighWaterMarkOffset
	})
	return all, from
}

// committed returns a group's offset, or -1 if that cannot be found.
func committed(group, topic string, partition int32) int64 {
	found, err := ask(1, (*sarama.Broker).FindCoordinator, &sarama.FindCoordinatorRequest{Version: 2, CoordinatorKey: group})
	if err != nil || found.Err != sarama.ErrNoError {
		return -1
	}
	request := &sarama.OffsetFetchRequest{Version: 5, ConsumerGroup: group}
	request.AddPartition(topic, partition)
	response, err := ask(found.Coordinator.ID(), (*sarama.Broker).FetchOffset, request)
	if err != nil || response.GetBlock(topic, partition) == nil {
		return -1
	}
	return response.GetBlock(topic, partition).Offset
}

// assignments returns how many partitions each member has, of a group whose coordinator is movable.
func assignments(t testing.TB, group string) (counts []int) {
	request := &sarama.DescribeGroupsRequest{Groups: []string{group}}
	response, err := ask(leaderOf(t, offsetsTopic, movable), (*sarama.Broker).DescribeGroups, request)
	if err != nil {
		return nil
	}
	for _, member := range response.Groups[0].Members {
		count := 0
		if assigned, _ := member.GetMemberAssignment(); assigned != nil {
			for _, indexes := range assigned.Topics {
				count += len(indexes)
			}
		}
		counts = append(counts, count)
	}
	return counts
}

// kafkaKeys lists first the brokers that may fail.
func kafkaKeys() string { return keysOf(brokers[2].Addr, brokers[3].Addr, brokers[1].Addr) }

func keysOf(addrs ...string) string {
	return "type = 'kafka'\nbrokers = ['" + strings.Join(addrs, "', '") + "']\n"
}

// groupKeys make a reader quick to notice things.
func groupKeys(group string) string {
	return fmt.Sprintf("group = '%s'\nsession_timeout = '4s'\ncommit_interval = '50ms'\nrefresh_interval = '500ms'\n", group)
}

func sourceKeys(group string, topics ...string) string {
	return kafkaKeys() + groupKeys(group) + fmt.Sprintf("topics = ['%s']\n", strings.Join(topics, "', '"))
}

const console = "type = 'console'"

// agent returns a directory whose agent.toml joins a source to a sink.
func agent(t testing.TB, source, sink string) binary.Shell {
	return binary.In(t, map[string]string{"agent.toml": "[sources.in]\nchannels = ['c']\n" + source +
		"\n[channels.c]\ntype = 'memory'\n[sinks.out]\nchannel = 'c'\nmax_backoff = '500ms'\n" + sink + "\n"})
}

func start(t testing.TB, s binary.Shell) *binary.Process {
	t.Helper()
	return s.Start(t, "run", "agent.toml")
}

// drain returns what an agent prints.
func drain(t testing.TB, s binary.Shell) []string {
	t.Helper()
	return binary.Lines(s.Run(t, 0, "run", "agent.toml", "--drain").Stdout())
}

// awaitPrinted waits for the last of some values.
func awaitPrinted(p *binary.Process, values []string) {
	last := values[len(values)-1]
	p.Until("it prints "+last, func() bool { return strings.Contains(p.Stdout(), last+"\n") })
}

func awaitCommitted(p *binary.Process, group, topic string, offset int64) {
	p.Until(fmt.Sprint("it commits offset ", offset), func() bool { return committed(group, topic, 0) == offset })
}

// numbered returns the values of the records from first up to end.
func numbered(first, end int) []string { return binary.Numbered(`{"n":%d}`, first, end) }
