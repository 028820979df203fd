package kafka

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/IBM/sarama"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/connectors/internal/recordid"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// sharedTries is how often a fetch may bring none of the records that a partition has, before it goes alone.
	sharedTries = 3
	// longPause is a time between two fetches in which a topic could be deleted and made again unnoticed.
	longPause = time.Second
)

// pump sends records to the origin. It returns nil when it has reached the claim's limit.
func (cl *claim) pump(ctx context.Context) error {
	limit := cl.limit()
	var (
		ahead      <-chan fetched
		poll       bool
		empty      int // answers in a row that brought none of the records that there are
		emptySince time.Time
		backoff    = pipeline.Backoff{Min: 10 * time.Millisecond, Max: time.Second}
	)
	if from := cl.origin.Next(); from < limit {
		// A damaged batch spoils the whole answer that holds it. This keeps it out of the other partitions' answers.
		ahead = cl.fetcher.alone(ctx, cl.partition, cl.leader, from, 0)
	}
	for from := cl.origin.Next(); from < limit; from = cl.origin.Next() {
		if ahead == nil && empty >= sharedTries {
			ahead = cl.fetcher.alone(ctx, cl.partition, cl.leader, from, remoteWait)
		} else if ahead == nil {
			ahead = cl.fetcher.start(cl.partition, cl.leader, from, poll)
		}
		var f fetched
		select {
		case f = <-ahead:
		case <-ctx.Done():
			return ctx.Err()
		}
		if f.err != nil {
			return f.err
		}
		ahead = nil
		poll = f.next >= f.end

		if f.next == from && !poll {
			if empty == 0 {
				emptySince = time.Now()
			} else if time.Since(emptySince) > cl.reader.timeout {
				return errNoRecords
			}
			empty++
			_ = backoff.Wait(ctx)
			continue
		}
		empty = 0
		backoff.Reset()
		cl.troubles.report(cl.partition, nil)

		if f.next < limit { // the next fetch overlaps the work on this one
			ahead = cl.fetcher.start(cl.partition, cl.leader, f.next, poll)
		}
		if err := cl.forward(ctx, f, limit); err != nil {
			return err
		}
	}
	return nil
}

// forward sends an answer's records. If a full channel holds that up, it then makes sure of the log.
func (cl *claim) forward(ctx context.Context, f fetched, limit int64) error {
	started := time.Now()
	if err := cl.send(ctx, f, limit); err != nil || time.Since(started) < longPause {
		return err
	}
	if cl.log.hasTopicID() {
		_, _, err := cl.locate(ctx)
		return err
	}
	v, err := cl.view(ctx)
	if err != nil {
		return err
	}
	return cl.verify(ctx, v)
}

// send gives the origin an answer's records before limit, and moves it past the offsets that hold none.
func (cl *claim) send(ctx context.Context, f fetched, limit int64) error {
	next := cl.origin.Next()
	size := cl.to.BatchSize()
	var b *pipeline.Batch
	for _, batch := range f.batches {
		cl.meet(batch.PartitionLeaderEpoch, max(next, batch.FirstOffset))
		for _, r := range batch.Records {
			offset := batch.FirstOffset + r.OffsetDelta
			if offset < next || offset >= limit {
				continue
			}
			if b == nil {
				b = cl.newBatch(cl.partition)
			}
			cl.lastOffset = offset
			cl.lastID = cl.idOf(batch, r)
			m := sarama.ConsumerMessage{Offset: offset, Timestamp: timeOf(batch, r), Key: r.Key, Value: r.Value, Headers: r.Headers}
			cl.decode(b, &m, cl.lastID)
			next = offset + 1
			if !b.Full(size) {
				continue
			}
			if err := cl.origin.Send(ctx, b, next); err != nil {
				return err
			}
			b = nil
		}
	}
	next = min(f.next, limit)
	if b != nil {
		return cl.origin.Send(ctx, b, next)
	}
	if next > cl.origin.Next() {
		cl.origin.Skip(next)
	}
	return nil
}

// idOf returns a record's event id. Without a topic id, only its content tells it from a record of an earlier topic.
func (cl *claim) idOf(batch *sarama.RecordBatch, r *sarama.Record) pipeline.ID {
	origin := cl.originID
	if !cl.log.hasTopicID() {
		hash := binary.BigEndian.Uint64(origin[:8]) ^ uint64(timeOf(batch, r).UnixMilli())
		hash = xxh3.HashSeed(r.Key, hash)
		hash = xxh3.HashSeed(r.Value, hash)
		binary.BigEndian.PutUint64(origin[:8], hash)
	}
	return recordid.New(origin, batch.PartitionLeaderEpoch, batch.FirstOffset+r.OffsetDelta)
}
