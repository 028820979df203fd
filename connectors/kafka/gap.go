package kafka

import (
	"cmp"
	"slices"

	"github.com/IBM/sarama"
)

// gapFetchBytes is how much one look at a gap reads. A broker always returns at least one batch.
const gapFetchBytes = 256 << 10

// passGap returns an offset at or after from, before which the partition has nothing more to deliver. sarama passes
// over transaction markers, aborted records and compacted offsets in silence, so when a partition ends with those,
// its reader cannot otherwise tell that it has read everything.
func (c *client) passGap(p partition, from int64) (int64, error) {
	leader, epoch, err := c.LeaderAndEpoch(p.topic, p.index)
	if err != nil {
		return from, err
	}
	request := &sarama.FetchRequest{
		Version:      11,
		MaxBytes:     gapFetchBytes,
		Isolation:    c.Config().Consumer.IsolationLevel,
		SessionEpoch: -1,
	}
	request.AddBlock(p.topic, p.index, from, gapFetchBytes, epoch)
	response, err := leader.Fetch(request)
	if err != nil {
		return from, err
	}
	block := response.GetBlock(p.topic, p.index)
	if block == nil {
		return from, sarama.ErrIncompleteResponse
	}
	if block.Err != sarama.ErrNoError || response.ThrottleTime > 0 || block.PreferredReadReplica >= 0 {
		return from, failure(block.Err) // such an answer has no records, whatever the partition holds
	}
	return endOfGap(block, from), nil
}

func endOfGap(block *sarama.FetchResponseBlock, from int64) int64 {
	if len(block.RecordsSet) == 0 && !block.Partial && from < block.LastStableOffset {
		return from + 1 // a batch that compaction emptied; sarama does not show where it ends
	}
	aborts := block.AbortedTransactions
	slices.SortFunc(aborts, func(a, b *sarama.AbortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	aborting := map[int64]bool{} // by producer
	for _, records := range block.RecordsSet {
		batch := records.RecordBatch
		if batch == nil || batch.PartialTrailingRecord {
			break
		}
		for ; len(aborts) > 0 && aborts[0].FirstOffset <= batch.LastOffset(); aborts = aborts[1:] {
			aborting[aborts[0].ProducerID] = true
		}
		switch {
		case batch.Control:
			delete(aborting, batch.ProducerID)
		case batch.IsTransactional && aborting[batch.ProducerID]:
		default:
			for _, r := range batch.Records {
				if offset := batch.FirstOffset + r.OffsetDelta; offset >= from {
					return offset
				}
			}
		}
		from = max(from, batch.LastOffset()+1)
	}
	return from
}
