package state

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

var (
	errNoTime  = errors.New("the event has no value for event_time")
	errNotTime = errors.New("event_time is neither RFC 3339 nor a count since 1970; " +
		"parse it with a date interceptor, and remove the key event_time")
)

// ownTime returns the time that an event states, or unknown if it need not state one.
func (r *Run) ownTime(e pipeline.Event) (int64, error) {
	if r.settings.EventTime == byClock {
		return unknown, nil
	}
	if r.settings.eventTime == nil {
		return usualTime(e), nil
	}
	text, err := r.evaluator.Text(r.settings.eventTime, e)
	if err != nil {
		return 0, fmt.Errorf("event_time: %w", err)
	}
	if text == nil {
		return 0, errNoTime
	}
	if count, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(count) < math.MaxInt64 {
		return millisOf(count), nil
	}
	millis, err := format.ParseTimestamp(text)
	if err != nil {
		return 0, errNotTime
	}
	return millis, nil
}

// millisOf reads a count since 1970 in the unit that puts it between the years 2001 and 5138, or else as milliseconds.
func millisOf(count float64) int64 {
	switch {
	case count >= 1e18:
		return int64(count) / 1e6
	case count >= 1e15:
		return int64(count) / 1e3
	case count >= 1e9 && count < 1e11:
		return int64(math.Round(count*1e6)) / 1e3
	}
	return max(int64(count), unknown+1)
}

var (
	timestampField  = document.PathOf("@timestamp")
	timestampMember = []byte(`"@timestamp"`)
)

// usualTime returns the time in the header timestamp, or else in the field @timestamp.
func usualTime(e pipeline.Event) int64 {
	text := e.Header("timestamp")
	if _, isIndexed := flat.Event(e).Draft(); text == nil && (isIndexed || bytes.Contains(e.Body(), timestampMember)) {
		root, _ := document.Of(e) // a missing field stands for a body that is not JSON
		text = root.Find(timestampField).Text()
	}
	if text == nil {
		return unknown
	}
	millis, err := format.ParseTimestamp(text)
	if err != nil {
		return unknown
	}
	return millis
}
