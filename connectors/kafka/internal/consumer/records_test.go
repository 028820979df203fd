package consumer

import (
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

func offsetsIn(f fetchResult) (offsets []int64) {
	for _, batch := range f.batches {
		for _, r := range batch.Records {
			offsets = append(offsets, batch.FirstOffset+r.OffsetDelta)
		}
	}
	return offsets
}

func TestAResponseAccountsOnlyForWhatItHolds(t *testing.T) {
	whole := &sarama.Records{RecordBatch: &sarama.RecordBatch{FirstOffset: 5, LastOffsetDelta: 4, Records: []*sarama.Record{{}}}}
	cut := func(first int64) *sarama.Records {
		return &sarama.Records{RecordBatch: &sarama.RecordBatch{FirstOffset: first, LastOffsetDelta: 9, PartialTrailingRecord: true}}
	}
	for name, c := range map[string]struct {
		records []*sarama.Records
		next    int64
	}{
		"nothing":                        {nil, 5},
		"a batch that compaction cut":    {[]*sarama.Records{whole}, 10},
		"part of a batch":                {[]*sarama.Records{cut(0)}, 5},
		"part of one after emptied ones": {[]*sarama.Records{cut(20)}, 20},
	} {
		block := &sarama.FetchResponseBlock{HighWaterMarkOffset: 100, LastStableOffset: 90, RecordsSet: c.records}
		if f := resultOf(block, 5, sarama.ReadCommitted); f.next != c.next || f.end != 90 {
			t.Errorf("%s: next is %d and the end %d, want %d and 90", name, f.next, f.end, c.next)
		}
	}
}

func TestRecordsInTheOldestFormatsAreRead(t *testing.T) {
	at := time.UnixMilli(1700000000000)
	message := func(offset int64, inner ...*sarama.MessageBlock) *sarama.MessageBlock {
		m := &sarama.MessageBlock{Offset: offset, Msg: &sarama.Message{Version: 1, Timestamp: at}}
		if inner != nil {
			m.Msg.Set = &sarama.MessageSet{Messages: inner}
		}
		return m
	}
	timeless := &sarama.MessageBlock{Offset: 6, Msg: new(sarama.Message)}
	set := &sarama.MessageSet{Messages: []*sarama.MessageBlock{timeless, message(7), message(10, message(0), message(2))}}
	block := &sarama.FetchResponseBlock{RecordsSet: []*sarama.Records{{MsgSet: set}}}
	f := resultOf(block, 6, sarama.ReadUncommitted)
	if got := offsetsIn(f); !slices.Equal(got, []int64{6, 7, 8, 10}) || f.next != 11 {
		t.Fatalf("got the offsets %v, and %d as the next", got, f.next)
	}
	first := f.batches[0]
	last := f.batches[len(f.batches)-1]
	if !timeOf(first, first.Records[0]).IsZero() || !timeOf(last, last.Records[0]).Equal(at) {
		t.Errorf("got the times %v and %v", timeOf(first, first.Records[0]), timeOf(last, last.Records[0]))
	}
}
