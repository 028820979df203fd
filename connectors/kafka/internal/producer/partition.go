package producer

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/IBM/sarama"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

// partition is a producer's state for one partition. It sends its queue in record batches, one at a time and in order.
// In this file, "batch" means such a record batch.
//
// A broker drops a batch whose epoch and sequence numbers it has already stored. So a batch with an unknown outcome
// is sent again under the same numbers, even in a later write. Those numbers are never given to other records, which
// would be dropped unseen.
type partition struct {
	client.Partition
	queue []*record
	// maxBatchBytes shrinks when the topic turns out to allow less.
	maxBatchBytes int

	epoch    int16
	sequence int32
	// batchLen is how many of the queue's records are being sent.
	batchLen int
	// doubtful describes the batch at sequence that the broker may have stored, if there is one.
	doubtful fingerprint

	// scratch is reused for the records of each batch.
	scratch []*sarama.Record

	// failingSince is zero unless the latest write left records of the partition undelivered.
	failingSince time.Time
	// blockedUntil is how long other records wait for the first that was postponed to come again.
	blockedUntil time.Time
	// blockedBy is why that record was postponed.
	blockedBy error
}

// fingerprint recognises a batch in a later write.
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

func (p *partition) inDoubt() bool { return p.doubtful.records > 0 }

// markInDoubt notes that the broker may have stored the batch.
func (p *partition) markInDoubt() { p.doubtful = fingerprintOf(p.queue[:p.batchLen]) }

func (p *partition) isBlocked(now time.Time) bool { return now.Before(p.blockedUntil) }

// epochsExhausted reports whether the partition is about to run out of epochs, so that the producer needs a new id.
func (p *partition) epochsExhausted() bool { return p.epoch > math.MaxInt16/2 }

// bumpEpoch starts a new epoch, in which the broker remembers no sequence numbers.
func (p *partition) bumpEpoch() {
	p.epoch++
	p.sequence = 0
	p.doubtful = fingerprint{}
}

// queueStartsWith reports whether the first records of the queue are those of a batch.
func (p *partition) queueStartsWith(batch fingerprint) bool {
	return batch.records <= len(p.queue) && fingerprintOf(p.queue[:batch.records]) == batch
}

// chooseBatch sets batchLen for the next batch, and returns the size of that.
func (p *partition) chooseBatch() (bytes int) {
	if p.inDoubt() && !p.queueStartsWith(p.doubtful) {
		p.bumpEpoch()
	}
	p.batchLen = 0
	for _, r := range p.queue {
		full := p.batchLen > 0 && bytes+r.Size > p.maxBatchBytes
		if p.inDoubt() {
			full = p.batchLen == p.doubtful.records
		}
		if full {
			break
		}
		p.batchLen++
		bytes += r.Size
	}
	if int(p.sequence) > math.MaxInt32-p.batchLen {
		p.bumpEpoch()
	}
	return bytes
}

// recordBatch returns the chosen batch as it goes into a request.
func (p *partition) recordBatch(producerID int64, compression sarama.CompressionCodec) *sarama.RecordBatch {
	first := p.queue[0].Millis
	var latest int64
	p.scratch = p.scratch[:0]
	for i, r := range p.queue[:p.batchLen] {
		r.OffsetDelta = int64(i)
		r.TimestampDelta = time.Duration(r.Millis-first) * time.Millisecond
		latest = max(latest, r.Millis)
		p.scratch = append(p.scratch, &r.Record.Record)
	}
	return &sarama.RecordBatch{
		Version:              2,
		PartitionLeaderEpoch: -1,
		Codec:                compression,
		CompressionLevel:     sarama.CompressionLevelDefault,
		FirstTimestamp:       time.UnixMilli(first),
		MaxTimestamp:         time.UnixMilli(latest),
		ProducerID:           producerID,
		ProducerEpoch:        p.epoch,
		FirstSequence:        p.sequence,
		LastOffsetDelta:      int32(p.batchLen - 1),
		Records:              p.scratch,
	}
}

// handleResponse applies the broker's response to the batch. When the fault is the destination's, it returns an error
// and leaves the batch in the queue.
func (p *partition) handleResponse(response *sarama.ProduceResponseBlock) error {
	if response == nil {
		p.markInDoubt()
		return sarama.ErrIncompleteResponse
	}
	switch response.Err {
	case sarama.ErrNoError, sarama.ErrDuplicateSequenceNumber:
		for _, r := range p.queue[:p.batchLen] {
			r.delivered = true
		}
		p.sequence += int32(p.batchLen)
		p.doubtful = fingerprint{}
	case sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge:
		p.splitBatch()
	case sarama.ErrInvalidRecord, sarama.ErrInvalidTimestamp:
		if !p.rejectInvalid(response) {
			return withDetail(response.Err, response.ErrorMessage)
		}
	case sarama.ErrOutOfOrderSequenceNumber, sarama.ErrUnknownProducerID, sarama.ErrInvalidProducerEpoch:
		p.bumpEpoch()
		return response.Err
	case sarama.ErrNotEnoughReplicas: // this copy was not stored, but an earlier one may still be in doubt
		return response.Err
	default:
		p.markInDoubt()
		return withDetail(response.Err, response.ErrorMessage)
	}
	p.dequeueFinished()
	return nil
}

// splitBatch makes batches smaller after one was too large. Only a record that was alone is to blame.
func (p *partition) splitBatch() {
	if p.inDoubt() {
		p.bumpEpoch()
	}
	if p.batchLen == 1 {
		r := p.queue[0]
		r.rejected = fmt.Sprintf("a record of about %d bytes is more than topic %s allows (max.message.bytes)", r.Size, p.Topic)
		return
	}
	p.maxBatchBytes = 0
	for _, r := range p.queue[:p.batchLen] {
		p.maxBatchBytes += r.Size / 2
	}
}

// rejectInvalid rejects the records that the broker names, and reports whether there were any.
func (p *partition) rejectInvalid(response *sarama.ProduceResponseBlock) (found bool) {
	for _, named := range response.RecordErrors {
		if named.BatchIndex < 0 || int(named.BatchIndex) >= p.batchLen {
			continue
		}
		r := p.queue[named.BatchIndex]
		// A time that the agent gave is refused because of a wrong clock, not because of the event.
		if r.HasEventTime || !errors.Is(response.Err, sarama.ErrInvalidTimestamp) {
			r.rejected = withDetail(response.Err, named.BatchIndexErrorMessage).Error()
			found = true
		}
	}
	return found
}

// withDetail adds the broker's own words to an error code. They may quote an event, so they are private.
func withDetail(code sarama.KError, detail *string) error {
	if detail == nil {
		return code
	}
	return fmt.Errorf("%w: %s", code, pipeline.Private(*detail))
}

// dequeueFinished takes the batch's delivered and rejected records out of the queue, in time linear in the batch.
func (p *partition) dequeueFinished() {
	start := p.batchLen
	for i := p.batchLen - 1; i >= 0; i-- {
		if p.queue[i].pending() {
			start--
			p.queue[start] = p.queue[i]
		}
	}
	if start == len(p.queue) {
		p.queue = p.queue[:0] // keeps the room for the next write
	} else {
		p.queue = p.queue[start:]
	}
}

// failQueue leaves the whole queue for another attempt, so that no record overtakes an earlier one.
func (p *partition) failQueue(cause error) {
	for _, r := range p.queue {
		r.cause = cause
	}
	p.queue = p.queue[:0]
}
