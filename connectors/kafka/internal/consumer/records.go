package consumer

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
)

// fetchResult is a broker's response for one partition.
type fetchResult struct {
	// batches are whole and in order. Those that hold nothing to deliver have no records.
	batches []*sarama.RecordBatch
	// next follows the last offset that the response accounts for. An empty response accounts for none: a broker gives
	// one while it waits for remote storage, or for a quota.
	next int64
	// end is how far the partition can be read.
	end int64
	err error
}

// resultOf reads the response to a fetch at an offset.
func resultOf(block *sarama.FetchResponseBlock, from int64, isolation sarama.IsolationLevel) fetchResult {
	result := fetchResult{next: from, end: block.HighWaterMarkOffset, err: client.ErrorOf(block.Err)}
	if result.err != nil {
		return result
	}
	if isolation == sarama.ReadCommitted && block.LastStableOffset >= 0 {
		result.end = block.LastStableOffset
	}
	if len(block.RecordsSet) == 0 {
		result.next = max(from, endOfEmptyBatches(block))
	}
	for _, batch := range batchesOf(block) {
		if batch.PartialTrailingRecord {
			result.next = max(result.next, batch.FirstOffset) // what came before it was empty
			break
		}
		result.batches = append(result.batches, batch)
		result.next = max(result.next, batch.LastOffset()+1)
	}
	dropUndeliverable(result.batches, block.AbortedTransactions)
	return result
}

func batchesOf(block *sarama.FetchResponseBlock) (batches []*sarama.RecordBatch) {
	for _, records := range block.RecordsSet {
		if records.RecordBatch != nil {
			batches = append(batches, records.RecordBatch)
		} else if records.MsgSet != nil {
			batches = append(batches, fromMessages(records.MsgSet)...)
		}
	}
	return batches
}

// endOfEmptyBatches returns the offset after a response's batches, when compaction has left no record in any. sarama
// drops such batches, and keeps their end in a field that it does not export.
func endOfEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	end := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset")
	if end.IsNil() {
		return unknown
	}
	return end.Elem().Int()
}

// dropUndeliverable empties the markers of transactions, and the batches of aborted ones.
func dropUndeliverable(batches []*sarama.RecordBatch, aborts []*sarama.AbortedTransaction) {
	slices.SortFunc(aborts, func(a, b *sarama.AbortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	aborting := map[int64]bool{} // by producer
	for _, batch := range batches {
		for len(aborts) > 0 && aborts[0].FirstOffset <= batch.LastOffset() {
			aborting[aborts[0].ProducerID] = true
			aborts = aborts[1:]
		}
		if isAbortMarker(batch) {
			delete(aborting, batch.ProducerID)
		}
		if batch.Control || batch.IsTransactional && aborting[batch.ProducerID] {
			batch.Records = nil
		}
	}
}

// isAbortMarker reads a marker's key, which is a version and a type of two bytes each.
func isAbortMarker(batch *sarama.RecordBatch) bool {
	if !batch.Control || len(batch.Records) == 0 {
		return false
	}
	key := batch.Records[0].Key
	return len(key) >= 4 && key[2] == 0 && key[3] == 0
}

// fromMessages makes a batch of each record that was stored in a format from before Kafka 0.11.
func fromMessages(set *sarama.MessageSet) (batches []*sarama.RecordBatch) {
	for _, outer := range set.Messages {
		inner := outer.Messages()
		for _, m := range inner {
			batch := &sarama.RecordBatch{
				FirstOffset: m.Offset, PartitionLeaderEpoch: unknown,
				FirstTimestamp: m.Msg.Timestamp, MaxTimestamp: outer.Msg.Timestamp, LogAppendTime: outer.Msg.LogAppendTime,
				Records: []*sarama.Record{{Key: m.Msg.Key, Value: m.Msg.Value}},
			}
			if m.Msg.Version >= 1 { // inner offsets are relative, and the outer one is that of the last
				batch.FirstOffset += outer.Offset - inner[len(inner)-1].Offset
			}
			batches = append(batches, batch)
		}
	}
	return batches
}

func timeOf(batch *sarama.RecordBatch, r *sarama.Record) time.Time {
	if batch.LogAppendTime {
		return batch.MaxTimestamp
	}
	return batch.FirstTimestamp.Add(r.TimestampDelta)
}
