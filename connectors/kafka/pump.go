package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// idleInterval is how long a partition must be silent before its reader looks for a gap.
	idleInterval = 250 * time.Millisecond
	// linger is how long a batch waits for records that the broker is known to hold.
	linger = 2 * time.Millisecond
)

var errReaderClosed = errors.New("the reader was closed")

func (c *consumer) tuneReader(config *sarama.Config) {
	if c.ReadCommitted {
		config.Consumer.IsolationLevel = sarama.ReadCommitted
	}
	config.Consumer.Return.Errors = true
	config.Consumer.Retry.Backoff = 100 * time.Millisecond
	config.Consumer.MaxWaitTime = 100 * time.Millisecond // other requests queue behind a waiting fetch
	config.ChannelBufferSize = 2048                      // the next fetch overlaps the work on these
}

// pump sends records to the origin. It returns nil when it has reached the claim's limit.
func (cl *claim) pump(ctx context.Context, records sarama.PartitionConsumer) error {
	idle := time.NewTicker(idleInterval)
	defer idle.Stop()
	for limit := cl.limit(); cl.origin.Next() < limit; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err, open := <-records.Errors():
			if !open {
				return errReaderClosed
			}
			return err.Err
		case first, open := <-records.Messages():
			if !open {
				return errReaderClosed
			}
			b, next := cl.gather(first, records, limit)
			if err := cl.origin.Send(ctx, b, next); err != nil {
				return err
			}
			idle.Reset(idleInterval)
		case <-idle.C:
			cl.skipGap(ctx, min(limit, max(cl.end.Load(), cl.ends[cl.partition])))
		}
		cl.troubles.report(cl.partition, nil)
	}
	return nil
}

// gather makes a batch of m and the records that are ready after it, and returns the offset that follows them.
func (cl *claim) gather(m *sarama.ConsumerMessage, records sarama.PartitionConsumer, limit int64) (b *pipeline.Batch, next int64) {
	b, next = cl.newBatch(cl.partition), cl.origin.Next()
	size, id, messages := cl.to.BatchSize(), cl.origin.ID(), records.Messages()
	var lingering <-chan time.Time
	for m != nil {
		if m.Offset >= limit {
			return b, limit
		}
		cl.decode(b, m, id)
		if next = max(next, m.Offset+1); b.Full(size) {
			break
		}
		select {
		case m = <-messages:
			continue
		default:
		}
		if next >= min(limit, records.HighWaterMarkOffset()) {
			break
		}
		if lingering == nil {
			lingering = time.After(linger)
		}
		select {
		case m = <-messages:
		case <-lingering:
			m = nil
		}
	}
	return b, next
}

// skipGap moves the origin over offsets before end that hold nothing to deliver.
func (cl *claim) skipGap(ctx context.Context, end int64) {
	for from := cl.origin.Next(); from < end && ctx.Err() == nil; {
		past, err := cl.reader.passGap(cl.partition, from)
		if err != nil || past == from {
			return // a fault that lasts also reaches the partition's reader
		}
		from = min(past, end)
		cl.origin.Skip(from)
	}
}
