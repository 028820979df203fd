package format

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

// The headers of an event's time. The first holds epoch milliseconds, as Flume and the path templates need. The second
// holds the same time in epoch nanoseconds, and is there only if that says more.
const (
	timeHeader  = "timestamp"
	nanosHeader = "timestamp_ns"
)

// The years 1 to 9999, in epoch milliseconds.
const (
	minMillis = -62135596800000
	maxMillis = 253402300799999
)

var errTimestamp = errors.New(`the header "timestamp" is neither epoch milliseconds nor RFC 3339, in the years 1 to 9999`)

// EventTime returns the time in e's header "timestamp", or the present if it has none, in epoch milliseconds.
func EventTime(e pipeline.Event) (millis int64, err error) {
	value := e.Header(timeHeader)
	if value == nil {
		return clock.Now().UnixMilli(), nil
	}
	return ParseTimestamp(value)
}

// ParseTimestamp reads the value of a timestamp header as epoch milliseconds.
func ParseTimestamp(value []byte) (millis int64, err error) {
	value = bytes.TrimSpace(value)
	if bytes.IndexByte(value, ':') < 0 {
		millis, err = strconv.ParseInt(string(value), 10, 64)
	} else {
		var t time.Time
		err = t.UnmarshalText(value)
		millis = t.UnixMilli()
	}
	if err != nil || millis < minMillis || millis > maxMillis {
		return 0, errTimestamp
	}
	return millis, nil
}

// SetEventTime sets e's header "timestamp" to t. If t has a part of a millisecond, it also sets "timestamp_ns".
func SetEventTime(e pipeline.Event, t time.Time) {
	var digits [20]byte
	e.SetHeader(timeHeader, strconv.AppendInt(digits[:0], t.UnixMilli(), 10))
	if t.Nanosecond()%1e6 != 0 && time.Unix(0, t.UnixNano()).Equal(t) {
		e.SetHeader(nanosHeader, strconv.AppendInt(digits[:0], t.UnixNano(), 10))
	} else if e.Header(nanosHeader) != nil {
		e.RemoveHeader(nanosHeader)
	}
}

// PreciseEventTime is like [EventTime], with the part of a millisecond that [SetEventTime] kept. That counts only while
// the two headers agree, since a later step may have set "timestamp" alone.
func PreciseEventTime(e pipeline.Event) (time.Time, error) {
	millis, err := EventTime(e)
	if err != nil {
		return time.Time{}, err
	}
	if value := e.Header(nanosHeader); value != nil {
		nanos, err := strconv.ParseInt(string(value), 10, 64)
		precise := time.Unix(0, nanos)
		if err == nil && precise.UnixMilli() == millis {
			return precise, nil
		}
	}
	return time.UnixMilli(millis), nil
}
