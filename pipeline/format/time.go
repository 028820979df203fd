package format

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const timeHeader = "timestamp"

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
		return time.Now().UnixMilli(), nil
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
