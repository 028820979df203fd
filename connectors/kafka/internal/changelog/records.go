package changelog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	// defaultBatchBytes is just below Kafka's default limit for a record batch.
	defaultBatchBytes = 1_000_000
	// recordOverhead is the most that a record takes in a batch beside its owner and its value.
	recordOverhead = 64
	// maxEmptyFetches is how often in a row a leader may send none of the records that it has.
	maxEmptyFetches = 10
)

// Fetch returns a partition's record batches from an offset on, and the offset that follows them.
type Fetch func(ctx context.Context, p client.Partition, leader client.Leader, offset int64) (_ []*sarama.RecordBatch, next int64, _ error)

// append needs no idempotent producer, since a record that is stored twice means the same.
func (t *kafkaTopic) append(ctx context.Context, leader client.Leader, partition int32, records []record) (written int, err error) {
	for {
		batch, size := newBatch(records, t.batchBytes.Load())
		err := t.produce(ctx, leader, partition, batch)
		tooLarge := errors.Is(err, sarama.ErrMessageSizeTooLarge) || errors.Is(err, sarama.ErrMessageSetSizeTooLarge)
		switch {
		case err == nil:
			return len(batch.Records), nil
		case !tooLarge:
			return 0, explainRefusal(err)
		case len(batch.Records) == 1:
			return 0, fmt.Errorf("it refuses a record of %d bytes; raise its max.message.bytes", size)
		}
		t.batchBytes.Store(size / 2)
	}
}

// newBatch returns a batch of the first record and as many more as fit in limit, and at least its size.
func newBatch(records []record, limit int64) (_ *sarama.RecordBatch, size int64) {
	const none = -1
	now := time.Now()
	batch := &sarama.RecordBatch{
		Version: 2, FirstTimestamp: now, MaxTimestamp: now, ProducerID: none, ProducerEpoch: none, FirstSequence: none,
	}
	for i, r := range records {
		grown := size + int64(len(r.owner)+len(r.value)+recordOverhead)
		if i > 0 && grown > limit {
			break
		}
		size = grown
		batch.Records = append(batch.Records, &sarama.Record{OffsetDelta: int64(i), Key: r.key(), Value: r.value})
		batch.LastOffsetDelta = int32(i)
	}
	return batch, size
}

func (t *kafkaTopic) produce(ctx context.Context, leader client.Leader, partition int32, batch *sarama.RecordBatch) error {
	if leader.Addr == "" {
		return sarama.ErrLeaderNotAvailable
	}
	request := &sarama.ProduceRequest{Version: 8, RequiredAcks: sarama.WaitForAll, Timeout: int32(brokerWait.Milliseconds())}
	request.AddBatch(t.name, partition, batch)
	var response *sarama.ProduceResponse
	err := t.client.CallDelayed(ctx, leader.Addr, brokerWait, func(b *sarama.Broker) (err error) {
		response, err = b.Produce(request)
		return err
	})
	if err != nil {
		return fmt.Errorf("leader %s: %w", leader.Addr, err)
	}
	block := response.GetBlock(t.name, partition)
	if block == nil {
		return sarama.ErrIncompleteResponse
	}
	return client.ErrorOf(block.Err)
}

func (t *kafkaTopic) read(ctx context.Context, leader client.Leader, partition int32, visit func(record)) error {
	if leader.Addr == "" {
		return sarama.ErrLeaderNotAvailable
	}
	p := client.Partition{Topic: t.name, Index: partition}
	offset, err := t.client.LogOffset(ctx, leader.Addr, p, sarama.OffsetOldest)
	if err != nil {
		return explainRefusal(err)
	}
	end, err := t.client.LogOffset(ctx, leader.Addr, p, sarama.OffsetNewest)
	for err == nil && offset < end {
		offset, err = t.readSome(ctx, leader, p, offset, visit)
	}
	return explainRefusal(err)
}

// readSome visits the records of one response, and returns the offset that follows them.
func (t *kafkaTopic) readSome(ctx context.Context, leader client.Leader, p client.Partition, offset int64, visit func(record)) (int64, error) {
	var backoff pipeline.Backoff
	for range maxEmptyFetches {
		batches, next, err := t.fetch(ctx, p, leader, offset)
		if err != nil {
			return 0, err
		}
		if next > offset {
			visitRecords(batches, visit)
			return next, nil
		}
		if err := backoff.Wait(ctx); err != nil { // a broker that throttles its client sends nothing
			return 0, err
		}
	}
	return 0, fmt.Errorf("leader %s has records to give, but answers with none", leader.Addr)
}

func visitRecords(batches []*sarama.RecordBatch, visit func(record)) {
	for _, batch := range batches {
		for _, stored := range batch.Records {
			if r, ok := parseRecord(stored.Key, stored.Value); ok {
				visit(r)
			}
		}
	}
}
