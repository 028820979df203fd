package flow

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

// arriving returns a job of n events that share their headers, in a flow with this need.
func arriving(need pipeline.Arrival, n int) *job {
	j := &job{batch: pipeline.NewBatch(), wiring: &wiring{arrival: need}}
	j.batch.Share("host", []byte("web1"))
	for range n {
		j.batch.Add([]byte("body"))
	}
	j.arrive()
	return j
}

// stamps returns each event's stamp, or 0.
func stamps(b *pipeline.Batch) (all []int64) {
	for e := range b.All() {
		stamp, _ := strconv.ParseInt(string(e.Header(pipeline.ArrivalHeader)), 10, 64)
		all = append(all, stamp)
	}
	return all
}

func TestOnlyEventsWithNoTimeGetOneAndTheyStillShareHeaders(t *testing.T) {
	j := arriving(pipeline.ArrivalTime, 4)
	j.batch.At(2).SetHeader("timestamp", []byte("1"))
	j.batch.At(3).SetHeader(pipeline.ArrivalHeader, []byte("7")) // from its sender
	j.stampOrder()
	j.stampRest()
	got := fmt.Sprint(stamps(j.batch))
	want := fmt.Sprint([]int64{j.arrived, j.arrived, 0, j.arrived})
	if got != want {
		t.Errorf("got the stamps %s, want %s", got, want)
	}
	if !j.batch.At(0).SharesHeaders(j.batch.At(1)) {
		t.Error("each event has a copy of the headers")
	}
}

func TestLaterEventsGetHigherStampsAndAStepCannotLoseThem(t *testing.T) {
	first := arriving(pipeline.ArrivalOrder, 3)
	second := arriving(pipeline.ArrivalOrder, 1)
	first.stampOrder()
	first.batch.At(2).RemoveHeader(pipeline.ArrivalHeader)
	first.stampRest()
	if got := stamps(first.batch); got[0] >= got[1] || got[1] != got[2] || got[2] >= second.arrived {
		t.Errorf("got the stamps %d, and then %d", got, second.arrived)
	}
}

func TestAReplayedEventIsNoYoungerThanItsLetter(t *testing.T) {
	j := arriving(pipeline.ArrivalOrder, 2)
	j.replay = true
	j.batch.At(0).SetHeader(pipeline.ArrivalHeader, []byte("5"))
	j.batch.At(1).SetHeader(pipeline.ArrivalHeader, []byte("9"))
	j.arriveAgain()
	j.batch.At(0).RemoveHeader(pipeline.ArrivalHeader)
	j.stampRest()
	if got := fmt.Sprint(stamps(j.batch)); got != "[5 9]" {
		t.Errorf("got the stamps %s", got)
	}
}

func TestAnotherChannelGetsTheEventsAsTheyWere(t *testing.T) {
	j := arriving(pipeline.ArrivalOrder, 3)
	before := j.batch.Size()
	j.stampOrder()
	stamped := fmt.Sprint(stamps(j.batch))
	other := part{batch: j.batch}
	j.unstamp(&other)
	if other.size != before || fmt.Sprint(stamps(other.batch)) != "[0 0 0]" || fmt.Sprint(stamps(j.batch)) != stamped {
		t.Errorf("the other channel gets %v with %d, and the first %d", other.size, stamps(other.batch), stamps(j.batch))
	}
}
