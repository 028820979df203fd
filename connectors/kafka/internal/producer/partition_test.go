package producer

import (
	"io"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/codec"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func recordsOf(bodies ...string) (records []*record) {
	for e := range agenttest.Batch(agenttest.Lines(bodies...)...).All() {
		r := &record{event: e}
		new(codec.Codec).Encode(&r.Record, e, 1, new(codec.Arena))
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
		p := partition{maxBatchBytes: defaultBatchBytes, sequence: 7, queue: all[:2]}
		p.chooseBatch()
		p.markInDoubt()
		p.failQueue(io.EOF)
		p.queue = c.next
		p.chooseBatch()
		b := p.recordBatch(1, sarama.CompressionNone)
		if int(b.ProducerEpoch) != c.epoch || int(b.FirstSequence) != c.seq || len(b.Records) != c.len {
			t.Errorf("%s: epoch %d, sequence %d, %d records", name, b.ProducerEpoch, b.FirstSequence, len(b.Records))
		}
	}
}

func TestFaultsOfTheDestinationRejectNothing(t *testing.T) {
	for _, code := range []sarama.KError{
		sarama.ErrTopicAuthorizationFailed, sarama.ErrNotEnoughReplicas, sarama.ErrKafkaStorageError,
		sarama.ErrInvalidMessage, sarama.ErrInvalidTimestamp, // the time is the agent's own
	} {
		p := partition{maxBatchBytes: defaultBatchBytes, queue: recordsOf("a")}
		p.chooseBatch()
		err := p.handleResponse(&sarama.ProduceResponseBlock{Err: code, RecordErrors: make([]sarama.ProduceResponseRecordError, 1)})
		if err == nil || len(p.queue) != 1 || !p.queue[0].pending() {
			t.Errorf("%v: got %v", code, err)
		}
	}
}
