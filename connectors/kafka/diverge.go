package kafka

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

// logView is a partition's log as its leader has it now.
type logView struct {
	oldest, end int64
	leaderEpoch int32
	// firstBatch returns the first batch that ends at or after an offset, or nil if there is none.
	firstBatch func(offset int64) (*sarama.RecordBatch, error)
}

// sharedUntil returns the offset up to which this is the log that was read to a position. After an unclean election,
// or a power cut, that is less than the position.
//
// Epochs never fall along a log, and the records that replace lost ones have a later epoch than any that was read. So
// the logs part at the first such record. This is what OffsetForLeaderEpoch answers, which sarama cannot ask.
func (v logView) sharedUntil(at position) (int64, error) {
	shared := min(at.offset, v.end)
	low, high := v.oldest, shared
	for look := high - 1; low < high; look = low + (high-low)/2 { // the first look usually settles it
		batch, err := v.firstBatch(look)
		switch {
		case err != nil:
			return 0, err
		case batch == nil:
			high = look
		case batch.PartitionLeaderEpoch > at.epoch:
			shared = min(shared, max(batch.FirstOffset, v.oldest))
			high = min(look, shared)
		default:
			low = max(look, batch.LastOffset()) + 1
		}
	}

	// A second election can bring back a replica that never had the epoch that was read.
	since := max(at.since, v.oldest)
	if at.since == unknown || since >= shared {
		return shared, nil
	}
	batch, err := v.firstBatch(since)
	if batch != nil && batch.PartitionLeaderEpoch < at.epoch {
		return since, nil
	}
	return shared, err
}

// view asks the claim's leader where its log starts and ends.
func (cl *claim) view(ctx context.Context) (v logView, err error) {
	v.leaderEpoch = cl.leader.epoch
	v.oldest, err = cl.reader.offset(ctx, cl.leader.addr, cl.partition, sarama.OffsetOldest)
	if err != nil {
		return v, err
	}
	v.end, err = cl.reader.offset(ctx, cl.leader.addr, cl.partition, sarama.OffsetNewest)
	v.firstBatch = func(offset int64) (*sarama.RecordBatch, error) { return cl.firstBatch(ctx, offset, v.end) }
	return v, err
}

func (cl *claim) firstBatch(ctx context.Context, offset, end int64) (*sarama.RecordBatch, error) {
	for offset < end {
		f := cl.fetcher.probe(ctx, cl.partition, cl.leader, offset, remoteWait)
		switch {
		case f.err != nil:
			return nil, f.err
		case len(f.batches) > 0:
			return f.batches[0], nil
		case f.next == offset:
			return nil, errNoRecords
		}
		offset = f.next
	}
	return nil, nil
}

// resumeAt returns the offset at which to go on in a log that was read up to a position. It is the position's own,
// unless the log has lost records that were read.
func (cl *claim) resumeAt(ctx context.Context, v logView, at position) (int64, error) {
	if v.leaderEpoch < at.epoch {
		if cl.log.hasTopicID() {
			return 0, fmt.Errorf("%w: its epoch is %d, not %d or more", errStaleLeader, v.leaderEpoch, at.epoch)
		}
		// Stale metadata gives a lower epoch too, but the leader refuses a fetch that names that one.
		f := cl.fetcher.probe(ctx, cl.partition, cl.leader, v.end, 0)
		if f.err != nil {
			return 0, f.err
		}
		if f.end == unknown { // a throttled answer says nothing of the partition
			return 0, errStaleLeader
		}
		return v.oldest, nil // the topic was made again
	}
	if at.offset > v.end {
		// A leader may hold records that it does not show yet, so only its word counts that they are gone.
		err := cl.fetcher.probe(ctx, cl.partition, cl.leader, at.offset, 0).err
		if err == nil {
			err = errStaleLeader
		}
		if !errors.Is(err, sarama.ErrOffsetOutOfRange) {
			return 0, err
		}
	}
	switch {
	case at.epoch != unknown && v.leaderEpoch > at.epoch:
		return v.sharedUntil(at)
	case at.offset > v.end: // nothing tells where the logs part
		return v.oldest, nil
	}
	return at.offset, nil
}

// lastRecordChanged reports whether another record stands where the last one was read. Where topics have no id, that
// is the sign of one that was made again.
func (cl *claim) lastRecordChanged(v logView) (bool, error) {
	if cl.lastOffset < v.oldest {
		return false, nil
	}
	batch, err := v.firstBatch(cl.lastOffset)
	if batch == nil {
		return false, err
	}
	for _, r := range batch.Records {
		if batch.FirstOffset+r.OffsetDelta == cl.lastOffset {
			return cl.idOf(batch, r) != cl.lastID, nil
		}
	}
	return false, nil
}
