package consumer

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

var (
	errNoRecords   = errors.New("the leader has records to give, but answers with none; its remote storage may be slow")
	errStaleLeader = errors.New("the leader is behind what was read before")
)

// logView is a partition's log as its leader has it.
type logView struct {
	oldest, end int64
	leaderEpoch int32
	// firstBatch returns the first batch that ends at or after an offset, or nil if there is none.
	firstBatch func(offset int64) (*sarama.RecordBatch, error)
}

// divergenceOffset returns the offset up to which this log is the one that was read to a position.
// After an unclean election, or a power cut, that is less than the position.
//
// Epochs never fall along a log, and the records that replace lost ones have a later epoch than any that was read. So
// the logs part at the first such record. This is what OffsetForLeaderEpoch answers, which sarama cannot ask.
func (log logView) divergenceOffset(at position) (int64, error) {
	shared := min(at.offset, log.end)
	low := log.oldest
	high := shared
	// This is a binary search. It starts with the last record, which usually settles it.
	for guess := high - 1; low < high; guess = low + (high-low)/2 {
		batch, err := log.firstBatch(guess)
		switch {
		case err != nil:
			return 0, err
		case batch == nil:
			high = guess
		case batch.PartitionLeaderEpoch > at.epoch:
			shared = min(shared, max(batch.FirstOffset, log.oldest))
			high = min(guess, shared)
		default:
			low = max(guess, batch.LastOffset()) + 1
		}
	}

	// A second election can bring back a replica that never had the epoch that was read.
	since := max(at.since, log.oldest)
	if at.since == unknown || since >= shared {
		return shared, nil
	}
	batch, err := log.firstBatch(since)
	if batch != nil && batch.PartitionLeaderEpoch < at.epoch {
		return since, nil
	}
	return shared, err
}

// viewLog asks the reader's leader where its log starts and ends.
func (r *reader) viewLog(ctx context.Context) (log logView, err error) {
	log.leaderEpoch = r.leader.Epoch
	log.oldest, err = r.dataClient.LogOffset(ctx, r.leader.Addr, r.partition, sarama.OffsetOldest)
	if err != nil {
		return log, err
	}
	log.end, err = r.dataClient.LogOffset(ctx, r.leader.Addr, r.partition, sarama.OffsetNewest)
	log.firstBatch = func(offset int64) (*sarama.RecordBatch, error) { return r.firstBatch(ctx, offset, log.end) }
	return log, err
}

func (r *reader) firstBatch(ctx context.Context, offset, end int64) (*sarama.RecordBatch, error) {
	for offset < end {
		result := r.fetcher.probe(ctx, r.fetchAt(offset), remoteWait)
		switch {
		case result.err != nil:
			return nil, result.err
		case len(result.batches) > 0:
			return result.batches[0], nil
		case result.next == offset:
			return nil, errNoRecords
		}
		offset = result.next
	}
	return nil, nil
}

// resumeAt returns the offset at which to go on in a log that was read up to a position. It is the position's own,
// unless the log has lost records that were read.
func (r *reader) resumeAt(ctx context.Context, log logView, at position) (int64, error) {
	if log.leaderEpoch < at.epoch {
		if r.topic.HasTopicID() {
			return 0, fmt.Errorf("%w: its epoch is %d, not %d or more", errStaleLeader, log.leaderEpoch, at.epoch)
		}
		// Stale metadata gives a lower epoch too, but the leader refuses a fetch that names that one.
		result := r.fetcher.probe(ctx, r.fetchAt(log.end), 0)
		if result.err != nil {
			return 0, result.err
		}
		if result.end == unknown { // a throttled response says nothing of the partition
			return 0, errStaleLeader
		}
		return log.oldest, nil // the topic was made again
	}
	if at.offset > log.end {
		// A leader may hold records that it does not show yet, so only its word counts that they are gone.
		err := r.fetcher.probe(ctx, r.fetchAt(at.offset), 0).err
		if err == nil {
			err = errStaleLeader
		}
		if !errors.Is(err, sarama.ErrOffsetOutOfRange) {
			return 0, err
		}
	}
	switch {
	case at.epoch != unknown && log.leaderEpoch > at.epoch:
		return log.divergenceOffset(at)
	case at.offset > log.end: // nothing tells where the logs part
		return log.oldest, nil
	}
	return at.offset, nil
}

// verifyLog fails if the log is no longer the one that the reader has read.
func (r *reader) verifyLog(ctx context.Context, log logView) error {
	next := r.origin.Next()
	resume, err := r.resumeAt(ctx, log, r.positionAt(next))
	switch {
	case err != nil:
		return err
	case resume < next:
		return errTruncated
	case r.topic.HasTopicID():
		return nil
	}
	changed, err := r.lastRecordChanged(log)
	if changed {
		return errRecreated
	}
	return err
}

// lastRecordChanged reports whether another record is where the last one was read. Where topics have no id, that
// is the sign of one that was made again.
func (r *reader) lastRecordChanged(log logView) (bool, error) {
	if r.lastOffset < log.oldest {
		return false, nil
	}
	batch, err := log.firstBatch(r.lastOffset)
	if batch == nil {
		return false, err
	}
	for _, record := range batch.Records {
		if batch.FirstOffset+record.OffsetDelta == r.lastOffset {
			return r.eventID(batch, record) != r.lastID, nil
		}
	}
	return false, nil
}
