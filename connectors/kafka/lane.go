package kafka

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/zeebo/xxh3"
)

// lane is a producer's way into one partition. It sends its queue in chunks, one at a time and in order.
//
// A broker drops a chunk whose epoch and sequence numbers it has already stored. So a chunk with an unknown outcome
// is sent again under the same numbers, even in a later write; and those numbers are never given to other records,
// which would be dropped unseen.
type lane struct {
	partition
	queue []*record
	// limit is the size of a chunk. It shrinks when the topic turns out to allow less.
	limit int

	epoch    int16
	sequence int32
	// chunk is how many of the queue's records are being sent.
	chunk int
	// doubt describes the chunk at sequence that the broker may have stored, if there is one.
	doubt fingerprint

	wire []*sarama.Record

	// failingSince is zero unless the latest write left records of the lane undelivered.
	failingSince time.Time
	// awaitedUntil is how long other records wait for the first that was postponed to come again.
	awaitedUntil time.Time
	// cause is why it was postponed.
	cause error
}

type fingerprint struct {
	records int
	hash    uint64
}

func fingerprintOf(records []*record) fingerprint {
	var hash xxh3.Hasher
	for _, r := range records {
		id := r.event.ID()
		_, _ = hash.Write(id[:])
		_, _ = hash.Write(r.Key)
		_, _ = hash.Write(r.Value)
	}
	return fingerprint{len(records), hash.Sum64()}
}

func (l *lane) inDoubt() bool { return l.doubt.records > 0 }

// wornOut reports whether the lane is about to run out of epochs, so that the producer needs a new id.
func (l *lane) wornOut() bool { return l.epoch > math.MaxInt16/2 }

// renumber starts a new epoch, in which the broker remembers nothing.
func (l *lane) renumber() { l.epoch, l.sequence, l.doubt = l.epoch+1, 0, fingerprint{} }

// cut chooses the next chunk, and returns its size.
func (l *lane) cut() (bytes int) {
	if n := l.doubt.records; n > len(l.queue) || n > 0 && fingerprintOf(l.queue[:n]) != l.doubt {
		l.renumber()
	}
	l.chunk = 0
	for _, r := range l.queue {
		full := l.chunk > 0 && bytes+r.size > l.limit
		if l.inDoubt() {
			full = l.chunk == l.doubt.records
		}
		if full {
			break
		}
		l.chunk, bytes = l.chunk+1, bytes+r.size
	}
	if int(l.sequence) > math.MaxInt32-l.chunk {
		l.renumber()
	}
	return bytes
}

// batch returns the chunk as Kafka's batch of records.
func (l *lane) batch(producerID int64, compression sarama.CompressionCodec) *sarama.RecordBatch {
	first, latest := l.queue[0].millis, int64(0)
	l.wire = l.wire[:0]
	for i, r := range l.queue[:l.chunk] {
		r.OffsetDelta, r.TimestampDelta = int64(i), time.Duration(r.millis-first)*time.Millisecond
		latest = max(latest, r.millis)
		l.wire = append(l.wire, &r.Record)
	}
	return &sarama.RecordBatch{
		Version:              2,
		PartitionLeaderEpoch: -1,
		Codec:                compression,
		CompressionLevel:     sarama.CompressionLevelDefault,
		FirstTimestamp:       time.UnixMilli(first),
		MaxTimestamp:         time.UnixMilli(latest),
		ProducerID:           producerID,
		ProducerEpoch:        l.epoch,
		FirstSequence:        l.sequence,
		LastOffsetDelta:      int32(l.chunk - 1),
		Records:              l.wire,
	}
}

// settle applies the broker's answer to the chunk. It returns an error, and leaves the chunk in the queue, when
// the fault is the destination's.
func (l *lane) settle(answer *sarama.ProduceResponseBlock) error {
	if answer == nil {
		return l.unanswered(sarama.ErrIncompleteResponse)
	}
	switch answer.Err {
	case sarama.ErrNoError, sarama.ErrDuplicateSequenceNumber:
		for _, r := range l.queue[:l.chunk] {
			r.delivered = true
		}
		l.sequence, l.doubt = l.sequence+int32(l.chunk), fingerprint{}
	case sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge:
		l.shrink()
	case sarama.ErrInvalidRecord, sarama.ErrInvalidTimestamp:
		if !l.rejectInvalid(answer) {
			return explain(answer.Err, answer.ErrorMessage)
		}
	case sarama.ErrOutOfOrderSequenceNumber, sarama.ErrUnknownProducerID, sarama.ErrInvalidProducerEpoch:
		l.renumber()
		return answer.Err
	case sarama.ErrNotEnoughReplicas: // this copy was not stored; a doubt about an earlier one stands
		return answer.Err
	default:
		return l.unanswered(explain(answer.Err, answer.ErrorMessage))
	}
	l.dropSettled()
	return nil
}

// unanswered notes that the broker may have stored the chunk, and returns err.
func (l *lane) unanswered(err error) error {
	l.doubt = fingerprintOf(l.queue[:l.chunk])
	return err
}

// shrink makes chunks smaller after one was too large. Only a record that was alone is to blame.
func (l *lane) shrink() {
	if l.inDoubt() {
		l.renumber()
	}
	if r := l.queue[0]; l.chunk == 1 {
		r.rejected = fmt.Sprintf("a record of about %d bytes is more than topic %s allows (max.message.bytes)", r.size, l.topic)
		return
	}
	l.limit = 0
	for _, r := range l.queue[:l.chunk] {
		l.limit += r.size / 2
	}
}

// rejectInvalid rejects the records that the broker names, and reports whether there were any.
func (l *lane) rejectInvalid(answer *sarama.ProduceResponseBlock) (found bool) {
	for _, named := range answer.RecordErrors {
		if named.BatchIndex < 0 || int(named.BatchIndex) >= l.chunk {
			continue
		}
		// A time that the agent gave is refused because of a wrong clock, not because of the event.
		if r := l.queue[named.BatchIndex]; r.timed || !errors.Is(answer.Err, sarama.ErrInvalidTimestamp) {
			r.rejected, found = explain(answer.Err, named.BatchIndexErrorMessage).Error(), true
		}
	}
	return found
}

func explain(code sarama.KError, detail *string) error {
	if detail == nil {
		return code
	}
	return fmt.Errorf("%w: %s", code, pipeline.Private(*detail))
}

// dropSettled takes the chunk's delivered and rejected records out of the queue, in time linear in the chunk.
func (l *lane) dropSettled() {
	start := l.chunk
	for i := l.chunk - 1; i >= 0; i-- {
		if l.queue[i].pending() {
			start--
			l.queue[start] = l.queue[i]
		}
	}
	if start == len(l.queue) {
		l.queue = l.queue[:0] // keeps the room for the next batch
	} else {
		l.queue = l.queue[start:]
	}
}

// postpone leaves the whole queue for another attempt, so that no record overtakes an earlier one.
func (l *lane) postpone(cause error) {
	for _, r := range l.queue {
		r.cause = cause
	}
	l.queue = l.queue[:0]
}
