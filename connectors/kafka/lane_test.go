package kafka

import (
	"io"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func recordsOf(bodies ...string) (records []*record) {
	for e := range agenttest.Batch(agenttest.Lines(bodies...)...).All() {
		r := new(record)
		new(codec).encode(r, e, 1, new(arena))
		records = append(records, r)
	}
	return records
}

func TestSequenceNumbersAreReusedOnlyForTheSameRecords(t *testing.T) {
	all := recordsOf("a", "b", "c")
	for name, c := range map[string]struct {
		next            []*record
		epoch, seq, len int
	}{
		"the same, and more": {all, 0, 7, 2},
		"fewer":              {all[:1], 1, 0, 1},
		"others":             {all[1:], 1, 0, 2},
	} {
		l := lane{limit: chunkBytes, sequence: 7, queue: all[:2]}
		l.cut()
		l.postpone(l.unanswered(io.EOF))
		l.queue = c.next
		l.cut()
		if b := l.batch(1, sarama.CompressionNone); int(b.ProducerEpoch) != c.epoch || int(b.FirstSequence) != c.seq || len(b.Records) != c.len {
			t.Errorf("%s: epoch %d, sequence %d, %d records", name, b.ProducerEpoch, b.FirstSequence, len(b.Records))
		}
	}
}

func TestFaultsOfTheDestinationRejectNothing(t *testing.T) {
	for _, code := range []sarama.KError{
		sarama.ErrTopicAuthorizationFailed, sarama.ErrNotEnoughReplicas, sarama.ErrKafkaStorageError,
		sarama.ErrInvalidMessage, sarama.ErrInvalidTimestamp, // the time is the agent's own
	} {
		l := lane{limit: chunkBytes, queue: recordsOf("a")}
		l.cut()
		err := l.settle(&sarama.ProduceResponseBlock{Err: code, RecordErrors: make([]sarama.ProduceResponseRecordError, 1)})
		if err == nil || len(l.queue) != 1 || !l.queue[0].pending() {
			t.Errorf("%v: got %v", code, err)
		}
	}
}
