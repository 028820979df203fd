package format

import (
	"bytes"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// TimestampField is the field that holds a document's time.
const TimestampField = "@timestamp"

const decimalDigits = "0123456789"

// wantsTimestamp reports whether e's document should have a [TimestampField].
func (d *documentBase) wantsTimestamp(e pipeline.Event, body scanned) bool {
	return d.AddTimestamp && (!d.Partial || body.timestamp != nil || e.Header(TimestampField) != nil)
}

// appendTimestamp appends the value of [TimestampField]. That is the first time among own, which is the JSON of the
// body's field, the header of that name, the event's time, and its arrival. The event's time comes first if it has
// overruled own.
func (d *documentBase) appendTimestamp(dst []byte, e pipeline.Event, own []byte) []byte {
	if own != nil {
		text := own
		if own[0] == '"' {
			d.scratch, _ = jsonscan.AppendUnescape(d.scratch[:0], own)
			text = d.scratch
		}
		if t, ok := overrulingTime(e, own, text); ok {
			return appendTime(dst, t)
		}
		if t, ok := timeToRewrite(text); ok {
			return appendTime(dst, t)
		}
		if isDate(text) {
			return append(dst, own...)
		}
		d.flaws.BadTime = true
	}
	if header := e.Header(TimestampField); header != nil {
		if t, ok := timeToRewrite(header); ok {
			return appendTime(dst, t)
		}
		if isDate(header) {
			return jsonscan.AppendQuote(dst, header)
		}
		d.flaws.BadTime = true
	}
	if e.Header(timeHeader) != nil {
		if t, err := PreciseEventTime(e); err == nil {
			return appendTime(dst, t)
		}
		d.flaws.BadTime = true
	}
	return appendTime(dst, arrivalTime(e))
}

// overrulingTime returns the event's time if [pipeline.StaleTimeHeader] names own, the JSON of the body's field, and
// its text says another time. A field that a later step has set is not stale.
func overrulingTime(e pipeline.Event, own, text []byte) (time.Time, bool) {
	if !bytes.Equal(e.Header(pipeline.StaleTimeHeader), own) || e.Header(timeHeader) == nil {
		return time.Time{}, false
	}
	t, err := PreciseEventTime(e)
	if err != nil {
		return t, false
	}
	if isNumber(text) || !isDate(text) {
		return t, true
	}
	said, ok := parseOtherSpelling(text)
	return t, !ok || !said.Equal(t)
}

// appendHeader appends a header's value as a string. The event's time is written as a date, because Elasticsearch would
// map a string of digits as text.
func (d *documentBase) appendHeader(dst []byte, e pipeline.Event, isEventTime bool, value []byte) []byte {
	if isEventTime && d.AddTimestamp {
		if t, err := PreciseEventTime(e); err == nil {
			return appendTime(dst, t)
		}
	}
	return jsonscan.AppendQuote(dst, value)
}

// arrivalTime returns when e entered the agent, or the present if that is not known.
func arrivalTime(e pipeline.Event) time.Time {
	nanos, err := strconv.ParseInt(string(e.Header(pipeline.ArrivalHeader)), 10, 64)
	if err != nil {
		nanos = clock.Now().UnixNano()
	}
	return time.UnixMilli(nanos / 1e6)
}

func appendTime(dst []byte, t time.Time) []byte {
	dst = append(dst, '"')
	dst = datetime.AppendISO8601(dst, t.UTC())
	return append(dst, '"')
}

// isTime reports whether text can be a document's time, as it is or rewritten.
func isTime(text []byte) bool {
	_, ok := timeToRewrite(text)
	return ok || isDate(text)
}

// timeToRewrite reads a time that Elasticsearch would refuse, or would not map as a date.
func timeToRewrite(text []byte) (time.Time, bool) {
	if len(text) == 0 {
		return time.Time{}, false
	}
	if t, ok := parseEpoch(text); ok || isDate(text) {
		return t, ok
	}
	return parseOtherSpelling(text)
}

// otherSpellings takes a count since 1970 to be in the largest unit that puts it before the year 10000.
var otherSpellings, _ = datetime.NewParser("ISO8601", "UNIX", "UNIX_MS", "UNIX_US", "UNIX_NS") // the names are built in

// parseOtherSpelling reads a time as the date interceptor does, in UTC if it has no offset. A negative number is more
// likely to stand for "unknown".
func parseOtherSpelling(text []byte) (time.Time, bool) {
	t, err := otherSpellings.Parse(text, time.UTC, clock.Now())
	inRange := t.UnixMilli() >= minMillis && t.UnixMilli() <= maxMillis
	return t, err == nil && inRange && text[0] != '-'
}

// parseEpoch reads a count since 1970 whose length tells its unit: seconds, milliseconds, microseconds or nanoseconds,
// from the year 2001 on. Left as it is, a new index would map it as a number.
func parseEpoch(text []byte) (t time.Time, ok bool) {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if !isNumber(text) || len(whole) != 10 && len(whole) != 13 && len(whole) != 16 && len(whole) != 19 {
		return t, false
	}
	nanos := [9]byte([]byte("000000000"))
	copied := copy(nanos[:], whole[10:])
	copy(nanos[copied:], fraction)
	seconds, _ := strconv.ParseInt(string(whole[:10]), 10, 64) // both are a few digits
	rest, _ := strconv.ParseInt(string(nanos[:]), 10, 64)
	return time.Unix(seconds, rest), true
}

// isDate reports whether a date field of Elasticsearch reads text by default: as a number, or as ISO 8601 with an
// optional time and zone.
func isDate(text []byte) bool {
	const layout = "2006-01-02T15:04:05"
	n := len(time.DateOnly)
	if len(text) < n || text[len("2006")] != '-' {
		return isNumber(text)
	}
	for n < len(layout) && n+3 <= len(text) && text[n] == layout[n] {
		n += len(":00")
	}
	if _, err := time.Parse(layout[:n], string(text[:n])); err != nil {
		return false
	}
	rest := text[n:]
	if n == len(layout) && len(rest) > 0 && (rest[0] == '.' || rest[0] == ',') {
		zone := bytes.TrimLeft(rest[1:], decimalDigits)
		digits := len(rest) - 1 - len(zone)
		return digits >= 1 && digits <= 9 && isOptionalZone(zone)
	}
	return len(rest) == 0 || n > len(time.DateOnly) && isOptionalZone(rest)
}

// isOptionalZone accepts nothing, Z, +01, +0100 and +01:00.
func isOptionalZone(text []byte) bool {
	if len(text) < len("+01") {
		return len(text) == 0 || string(text) == "Z"
	}
	minutes := bytes.TrimPrefix(text[3:], []byte(":"))
	hasSign := text[0] == '+' || text[0] == '-'
	return hasSign && isDigits(text[1:3]) && (len(text) == len("+01") || len(minutes) == 2 && isDigits(minutes))
}

func isNumber(text []byte) bool {
	whole, fraction, hasFraction := bytes.Cut(text, []byte("."))
	return isDigits(whole) && (!hasFraction || isDigits(fraction))
}

func isDigits(text []byte) bool {
	return len(text) > 0 && len(bytes.TrimLeft(text, decimalDigits)) == 0
}
