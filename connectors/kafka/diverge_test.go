package kafka

import (
	"errors"
	"testing"

	"github.com/IBM/sarama"
)

// run is a batch: its first and last offset, and its epoch.
type run struct {
	first, last int64
	epoch       int32
}

func viewOf(runs ...run) logView {
	return logView{
		oldest: runs[0].first,
		end:    runs[len(runs)-1].last + 1,
		firstBatch: func(offset int64) (*sarama.RecordBatch, error) {
			for _, r := range runs {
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
		log  []run
		read position
		want int64
	}{
		"a clean election":             {[]run{{0, 199, 0}, {200, 299, 1}}, position{200, 0, 0}, 200},
		"in the middle of a batch":     {[]run{{0, 199, 0}, {200, 299, 1}}, position{150, 0, 0}, 150},
		"a shorter log":                {[]run{{0, 99, 0}}, position{200, 0, 0}, 100},
		"a log that has grown again":   {[]run{{0, 49, 0}, {50, 99, 0}, {100, 129, 1}, {130, 179, 2}, {180, 399, 2}}, position{200, 0, 0}, 100},
		"nothing in common":            {[]run{{50, 399, 1}}, position{200, 0, 0}, 50},
		"compacted, and the same":      {[]run{{0, 9, 0}, {300, 399, 1}}, position{200, 0, 0}, 200},
		"compacted, and another":       {[]run{{0, 9, 0}, {150, 159, 1}, {300, 399, 1}}, position{200, 0, 0}, 150},
		"an earlier leader is back":    {[]run{{0, 199, 0}, {200, 299, 2}}, position{150, 1, 100}, 100},
		"only a bound of the epoch":    {[]run{{0, 199, 0}, {200, 299, 6}}, position{200, 5, unknown}, 200},
		"a bound, and a later record":  {[]run{{0, 99, 0}, {100, 299, 6}}, position{200, 5, unknown}, 100},
		"the epoch's start is deleted": {[]run{{120, 199, 1}, {200, 299, 2}}, position{200, 1, 100}, 200},
	} {
		if got, err := viewOf(c.log...).sharedUntil(c.read); got != c.want || err != nil {
			t.Errorf("%s: got %d and %v, want %d", name, got, err, c.want)
		}
	}
}

func TestAPositionHasTheEpochOfTheRecordBeforeIt(t *testing.T) {
	cl := &claim{epochs: []position{{10, 7, unknown}}}
	cl.meet(2, 10)
	cl.meet(2, 20)
	cl.meet(5, 30)
	for _, want := range []position{{10, 7, unknown}, {11, 2, 10}, {30, 2, 10}, {31, 5, 30}} {
		if got := cl.positionAt(want.offset); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestATopicWithNoIDIsToldFromItsPredecessorByItsRecords(t *testing.T) {
	record := func(value string) *sarama.RecordBatch {
		return &sarama.RecordBatch{Records: []*sarama.Record{{Value: []byte(value)}}}
	}
	cl := new(claim)
	read := record("old")
	cl.lastID = cl.idOf(read, read.Records[0])
	for value, want := range map[string]bool{"old": false, "new": true} {
		v := logView{end: 1, firstBatch: func(int64) (*sarama.RecordBatch, error) { return record(value), nil }}
		if changed, err := cl.lastRecordChanged(v); changed != want || err != nil {
			t.Errorf("%s: got %t and %v", value, changed, err)
		}
	}
}

func TestALowerEpochMeansANewTopicOnlyIfTheLeaderHasIt(t *testing.T) {
	t.Parallel()
	scripted := mockBroker(t)
	cl := &claim{consumer: newConsumer(t, scripted.Addr()), partition: partition{"logs", 0}, leader: leader{scripted.Addr(), 4}}
	for _, code := range []sarama.KError{sarama.ErrFencedLeaderEpoch, sarama.ErrNoError} {
		answer := &sarama.FetchResponse{Version: 11}
		answer.AddError("logs", 0, code)
		script(t, scripted, map[string]sarama.MockResponse{"FetchRequest": sarama.NewMockWrapper(answer)})
		resume, err := cl.resumeAt(t.Context(), logView{oldest: 10, end: 1000, leaderEpoch: 4}, position{990, 5, 900})
		if !errors.Is(err, failure(code)) || err == nil && resume != 10 {
			t.Errorf("after %q: got %d and %v", code, resume, err)
		}
	}
}
