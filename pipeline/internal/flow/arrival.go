package flow

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// stampSpacing leaves room between stamps, for a server that takes one as a version and counts on from it.
const stampSpacing = 100

// nextStamp is the lowest value of [pipeline.ArrivalHeader] that is still free. All flows share it, since they may
// feed one sink.
var nextStamp atomic.Int64

// reserveStamps returns the first of n stamps: the present, unless the clock has gone back.
func reserveStamps(n int) int64 {
	for {
		free := nextStamp.Load()
		first := max(free, time.Now().UnixNano())
		if nextStamp.CompareAndSwap(free, first+int64(n)*stampSpacing) {
			return first
		}
	}
}

// arrive notes when a job entered the flow. Jobs must call it in their order.
func (j *job) arrive() {
	if j.arrival != pipeline.NoArrival {
		j.arrived = reserveStamps(j.batch.Len())
	}
}

// arriveAgain is arrive for dead letters, which keep the stamps that they have.
func (j *job) arriveAgain() {
	j.arrive()
	if j.arrival != pipeline.ArrivalOrder {
		return
	}
	for e := range j.batch.All() {
		stamp, err := strconv.ParseInt(string(e.Header(pipeline.ArrivalHeader)), 10, 64)
		if err == nil {
			j.arrived = min(j.arrived, stamp)
		}
	}
}

// stampOrder gives each event a stamp of its own. It comes before the filters, so that an event which one of them fails
// keeps its place among the others.
func (j *job) stampOrder() {
	if j.arrival != pipeline.ArrivalOrder {
		return
	}
	var digits [20]byte
	for e := range j.batch.All() {
		setStamp(e, strconv.AppendInt(digits[:0], j.arrived+int64(e.Index())*stampSpacing, 10))
	}
}

// stampRest stamps the events that need it once they have passed the filters.
func (j *job) stampRest() {
	if j.arrival == pipeline.NoArrival {
		return
	}
	stamp := strconv.AppendInt(nil, j.arrived, 10)
	stage.EditHeaders(j.batch, func(e pipeline.Event) {
		own := e.Header(pipeline.ArrivalHeader)
		switch {
		case j.arrival == pipeline.ArrivalTime:
			if !hasTime(e) && (own == nil || !j.replay) {
				setStamp(e, stamp)
			}
		case own == nil: // a filter has made the event, or removed the header
			setStamp(e, stamp)
		default:
			stamp = own
		}
	})
}

func hasTime(e pipeline.Event) bool {
	header := e.Header("timestamp")
	if header == nil {
		return false
	}
	_, err := format.ParseTimestamp(header)
	return err == nil
}

// setStamp passes over an event that has no room for another header, which would fail it.
func setStamp(e pipeline.Event, stamp []byte) {
	if e.HeaderCount() < pipeline.MaxHeaders {
		e.SetHeader(pipeline.ArrivalHeader, stamp)
	}
}

// unstamp takes the stamps off the events for a channel that has no use for them.
func (j *job) unstamp(p *part) {
	if p.batch == nil {
		return
	}
	p.batch = stage.WithoutArrival(p.batch)
	p.size = p.batch.Size()
}
