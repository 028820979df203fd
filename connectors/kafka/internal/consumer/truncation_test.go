package consumer

import (
	"errors"
	"testing"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/connectors/kafka/internal/client"
	"github.com/sluice-stream/sluice/connectors/kafka/internal/kafkatest"
)

// stored describes a record batch: its first and last offset, and its epoch.
type stored struct {
	first, last int64
	epoch       int32
}

func viewOf(batches ...stored) logView {
	return logView{
		oldest: batches[0].first,
		end:    batches[len(batches)-1].last + 1,
		firstBatch: func(offset int64) (*sarama.RecordBatch, error) {
			for _, r := range batches {
				if r.last >= offset {
					return &sarama.RecordBatch{FirstOffset: r.first, LastOffsetDelta: int32(r.last - r.first), PartitionLeaderEpoch: r.epoch}, nil
				}
			}
			return nil, nil
		},
	}
}

func TestReadingResumesWhereTheLogsPart(t *testing.T) {
	for name, c := range map[string]struct {
		log  []stored
		read position
		want int64
	}{
		"a clean election":             {[]stored{{0, 199, 0}, {200, 299, 1}}, position{200, 0, 0}, 200},
		"in the middle of a batch":     {[]stored{{0, 199, 0}, {200, 299, 1}}, position{150, 0, 0}, 150},
		"a shorter log":                {[]stored{{0, 99, 0}}, position{200, 0, 0}, 100},
		"a log that has grown again":   {[]stored{{0, 49, 0}, {50, 99, 0}, {100, 129, 1}, {130, 179, 2}, {180, 399, 2}}, position{200, 0, 0}, 100},
		"nothing in common":            {[]stored{{50, 399, 1}}, position{200, 0, 0}, 50},
		"compacted, and the same":      {[]stored{{0, 9, 0}, {300, 399, 1}}, position{200, 0, 0}, 200},
		"compacted, and another":       {[]stored{{0, 9, 0}, {150, 159, 1}, {300, 399, 1}}, position{200, 0, 0}, 150},
		"an earlier leader is back":    {[]stored{{0, 199, 0}, {200, 299, 2}}, position{150, 1, 100}, 100},
		"only a bound of the epoch":    {[]stored{{0, 199, 0}, {200, 299, 6}}, position{200, 5, unknown}, 200},
		"a bound, and a later record":  {[]stored{{0, 99, 0}, {100, 299, 6}}, position{200, 5, unknown}, 100},
		"the epoch's start is deleted": {[]stored{{120, 199, 1}, {200, 299, 2}}, position{200, 1, 100}, 200},
	} {
		if got, err := viewOf(c.log...).divergenceOffset(c.read); got != c.want || err != nil {
			t.Errorf("%s: got %d and %v, want %d", name, got, err, c.want)
		}
	}
}

func TestAPositionHasTheEpochOfTheRecordBeforeIt(t *testing.T) {
	r := &reader{epochs: []position{{10, 7, unknown}}}
	r.noteEpoch(2, 10)
	r.noteEpoch(2, 20)
	r.noteEpoch(5, 30)
	for _, want := range []position{{10, 7, unknown}, {11, 2, 10}, {30, 2, 10}, {31, 5, 30}} {
		if got := r.positionAt(want.offset); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestATopicWithNoIDIsToldFromItsPredecessorByItsRecords(t *testing.T) {
	record := func(value string) *sarama.RecordBatch {
		return &sarama.RecordBatch{Records: []*sarama.Record{{Value: []byte(value)}}}
	}
	r := new(reader)
	read := record("old")
	r.lastID = r.eventID(read, read.Records[0])
	for value, want := range map[string]bool{"old": false, "new": true} {
		v := logView{end: 1, firstBatch: func(int64) (*sarama.RecordBatch, error) { return record(value), nil }}
		if changed, err := r.lastRecordChanged(v); changed != want || err != nil {
			t.Errorf("%s: got %t and %v", value, changed, err)
		}
	}
}

func TestALowerEpochMeansANewTopicOnlyIfTheLeaderHasIt(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	r := &reader{consumer: idleConsumer(t, broker.Addr()), partition: logs(0), leader: client.Leader{Addr: broker.Addr(), Epoch: 4}}
	for _, code := range []sarama.KError{sarama.ErrFencedLeaderEpoch, sarama.ErrNoError} {
		response := &sarama.FetchResponse{Version: 11}
		response.AddError("logs", 0, code)
		broker.Script(kafkatest.Responses{"FetchRequest": sarama.NewMockWrapper(response)})
		resume, err := r.resumeAt(t.Context(), logView{oldest: 10, end: 1000, leaderEpoch: 4}, position{990, 5, 900})
		if !errors.Is(err, client.ErrorOf(code)) || err == nil && resume != 10 {
			t.Errorf("after %q: got %d and %v", code, resume, err)
		}
	}
}
