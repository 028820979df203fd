package hbase

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// timestamps gives their timestamp to the cells of rows that events may share. It is when the event entered the
// agent, so HBase itself keeps a change that comes late from covering a newer one, or from undoing a delete.
type timestamps struct {
	// floor is the latest that was given to an event with no time of arrival, which must not cover those after it.
	floor atomic.Int64
}

// of returns an event's timestamp, in milliseconds since 1970.
func (t *timestamps) of(e pipeline.Event, replayed bool) uint64 {
	nanoseconds, err := strconv.ParseInt(string(e.Header(pipeline.ArrivalHeader)), 10, 64)
	arrived := time.Unix(0, nanoseconds).UnixMilli()
	switch {
	case err != nil || arrived <= 1:
		now := time.Now().UnixMilli()
		t.floor.Store(now)
		return uint64(now)
	case replayed: // of two cells with one timestamp, the one that was written last would win
		return uint64(arrived - 1)
	default:
		return uint64(max(arrived, t.floor.Load()))
	}
}
