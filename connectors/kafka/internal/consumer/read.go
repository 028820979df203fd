package consumer

import (
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/IBM/sarama"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/internal/recordid"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// maxEmptyFetches is how often a fetch may bring none of the records that a partition has, before the partition
	// gets a request to itself.
	maxEmptyFetches = 3
	// longPause is a time between two fetches in which a topic could be deleted and made again unnoticed.
	longPause = time.Second
)

// read fetches records and sends them to the origin. It returns nil when a drain has read enough.
func (r *reader) read(ctx context.Context) error {
	limit := r.limit()
	var (
		inFlight     <-chan fetchResult
		caughtUp     bool
		emptyFetches int // those in a row that brought none of the records that there are
		emptySince   time.Time
		backoff      = pipeline.Backoff{Min: 10 * time.Millisecond, Max: time.Second}
	)
	if from := r.origin.Next(); from < limit {
		// A damaged batch fails the whole response that holds it. This keeps it out of the other partitions' responses.
		inFlight = r.fetcher.fetchAlone(ctx, r.fetchAt(from), 0)
	}
	for from := r.origin.Next(); from < limit; from = r.origin.Next() {
		if inFlight == nil && emptyFetches >= maxEmptyFetches {
			inFlight = r.fetcher.fetchAlone(ctx, r.fetchAt(from), remoteWait)
		} else if inFlight == nil {
			inFlight = r.fetcher.enqueue(r.fetchAt(from), caughtUp)
		}
		var result fetchResult
		select {
		case result = <-inFlight:
		case <-ctx.Done():
			return ctx.Err()
		}
		if result.err != nil {
			return result.err
		}
		inFlight = nil
		caughtUp = result.next >= result.end

		if result.next == from && !caughtUp {
			if emptyFetches == 0 {
				emptySince = time.Now()
			} else if time.Since(emptySince) > r.leaderTimeout() {
				return errNoRecords
			}
			emptyFetches++
			_ = backoff.Wait(ctx)
			continue
		}
		emptyFetches = 0
		backoff.Reset()
		r.Health.Report(r.partition, nil)

		if result.next < limit { // the next fetch overlaps the work on this one
			inFlight = r.fetcher.enqueue(r.fetchAt(result.next), caughtUp)
		}
		if err := r.sendAndVerify(ctx, result, limit); err != nil {
			return err
		}
	}
	return nil
}

// limit returns the offset at which to stop reading.
func (r *reader) limit() int64 {
	if !r.Env.Drain {
		return math.MaxInt64
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.initialEnds[r.partition]
}

func (r *reader) fetchAt(offset int64) fetch {
	return fetch{partition: r.partition, leader: r.leader, offset: offset, result: make(chan fetchResult, 1)}
}

// sendAndVerify sends the fetched records. If a full channel holds that up, it then makes sure that the log is the same.
func (r *reader) sendAndVerify(ctx context.Context, result fetchResult, limit int64) error {
	started := time.Now()
	if err := r.send(ctx, result, limit); err != nil {
		return err
	}
	if time.Since(started) < longPause {
		return nil
	}
	if r.topic.HasTopicID() {
		_, _, err := r.findLeader(ctx)
		return err
	}
	log, err := r.viewLog(ctx)
	if err != nil {
		return err
	}
	return r.verifyLog(ctx, log)
}

// send gives the origin the fetched records before limit, and moves it past the offsets that hold none.
func (r *reader) send(ctx context.Context, result fetchResult, limit int64) error {
	next := r.origin.Next()
	size := r.Receiver.BatchSize()
	var events *pipeline.Batch
	for _, batch := range result.batches {
		r.noteEpoch(batch.PartitionLeaderEpoch, max(next, batch.FirstOffset))
		for _, record := range batch.Records {
			offset := batch.FirstOffset + record.OffsetDelta
			if offset < next || offset >= limit {
				continue
			}
			if events == nil {
				events = r.Codec.NewBatch(r.partition.Topic, r.partition.Index)
			}
			r.lastOffset = offset
			r.lastID = r.eventID(batch, record)
			message := sarama.ConsumerMessage{
				Offset: offset, Timestamp: timeOf(batch, record), Key: record.Key, Value: record.Value, Headers: record.Headers,
			}
			r.Codec.Decode(events, &message, r.lastID)
			next = offset + 1
			if !events.Full(size) {
				continue
			}
			if err := r.sendBatch(ctx, events, next); err != nil {
				return err
			}
			events = nil
		}
	}
	next = min(result.next, limit)
	if events != nil {
		return r.sendBatch(ctx, events, next)
	}
	if next > r.origin.Next() {
		r.origin.Skip(next)
	}
	return nil
}

func (r *reader) sendBatch(ctx context.Context, events *pipeline.Batch, next int64) error {
	if err := r.awaitRoom(ctx); err != nil {
		return err
	}
	return r.origin.Send(ctx, events, next)
}

// eventID returns a record's event id. Without a topic id, only its content tells it from a record of an earlier topic.
func (r *reader) eventID(batch *sarama.RecordBatch, record *sarama.Record) pipeline.ID {
	origin := r.originID
	if !r.topic.HasTopicID() {
		hash := binary.BigEndian.Uint64(origin[:8]) ^ uint64(timeOf(batch, record).UnixMilli())
		hash = xxh3.HashSeed(record.Key, hash)
		hash = xxh3.HashSeed(record.Value, hash)
		binary.BigEndian.PutUint64(origin[:8], hash)
	}
	return recordid.New(origin, batch.PartitionLeaderEpoch, batch.FirstOffset+record.OffsetDelta)
}
