package sluice

import "time"

// ParseTime returns milliseconds since the Unix epoch, without allocating, from any of:
//
//   - RFC 3339: 2026-12-25T10:00:00.250+01:00. A space may stand for the T, and a comma for the point.
//   - An access log's date: 25/Dec/2026:10:00:00 +0000.
//   - An epoch number, with or without a fraction: seconds up to 11 digits, milliseconds up to 14, microseconds up
//     to 17, and nanoseconds up to 19.
//
// A time with no zone is UTC.
func ParseTime(text []byte) (millis int64, ok bool) {
	t := timeText{rest: text}
	switch {
	case len(text) > 4 && text[4] == '-':
		millis = t.isoDay() + t.timeOfDay()
	case len(text) > 2 && text[2] == '/':
		millis = t.accessLogDay() + t.timeOfDay()
	default:
		millis = t.epoch()
	}
	if t.bad || len(t.rest) > 0 {
		return 0, false
	}
	return millis, true
}

// timeText is the text that is still to be read. Its readers of dates and times return milliseconds.
type timeText struct {
	rest []byte
	bad  bool
}

func (t *timeText) isoDay() int64 {
	return t.dayStart(t.field(4, "-"), t.field(2, "-"), t.field(2, "Tt "))
}

func (t *timeText) accessLogDay() int64 {
	day, month := t.field(2, "/"), t.monthName()
	t.require(t.skip("/"))
	return t.dayStart(t.field(4, ":"), month, day)
}

func (t *timeText) monthName() int64 {
	const names, lower = "janfebmaraprmayjunjulaugsepoctnovdec", 0x20
	for i := 0; i < len(names) && len(t.rest) >= 3; i += 3 {
		if t.rest[0]|lower == names[i] && t.rest[1]|lower == names[i+1] && t.rest[2]|lower == names[i+2] {
			t.rest = t.rest[3:]
			return int64(i/3 + 1)
		}
	}
	return 0
}

func (t *timeText) dayStart(year, month, day int64) int64 {
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	t.require(month >= 1 && month <= 12 && date.Day() == int(day))
	return date.UnixMilli()
}

func (t *timeText) timeOfDay() int64 {
	hour, minute, second := t.field(2, ":"), t.field(2, ":"), t.number(2)
	t.require(hour < 24 && minute < 60 && second <= 60)
	return ((hour*60+minute)*60+second)*1000 + t.fraction() - t.zone()
}

func (t *timeText) zone() int64 {
	if len(t.rest) == 0 || t.skip("Zz") {
		return 0
	}
	t.skip(" ")
	sign := int64(-1)
	if !t.skip("-") {
		t.require(t.skip("+"))
		sign = 1
	}
	hours := t.number(2)
	t.skip(":")
	minutes := t.number(2)
	t.require(hours < 24 && minutes < 60)
	return sign * (hours*60 + minutes) * 60_000
}

func (t *timeText) epoch() int64 {
	digits := t.digits()
	t.require(digits >= 1 && digits <= 19)
	finerDigits := 0
	switch {
	case digits <= 11:
		return t.number(digits)*1000 + t.fraction()
	case digits >= 18:
		finerDigits = 6
	case digits >= 15:
		finerDigits = 3
	}
	millis := t.number(digits - finerDigits)
	t.number(finerDigits)
	t.fraction()
	return millis
}

// fraction returns the thousandths in a fraction, or 0 if none follows.
func (t *timeText) fraction() (millis int64) {
	if !t.skip(".,") {
		return 0
	}
	digits, weight := t.digits(), int64(100)
	t.require(digits > 0)
	for _, digit := range t.rest[:digits] {
		millis += int64(digit-'0') * weight
		weight /= 10
	}
	t.rest = t.rest[digits:]
	return millis
}

func (t *timeText) digits() (n int) {
	for n < len(t.rest) && isDigit(t.rest[n]) {
		n++
	}
	return n
}

// field reads a number of so many digits, and then one of ends.
func (t *timeText) field(digits int, ends string) int64 {
	number := t.number(digits)
	t.require(t.skip(ends))
	return number
}

func (t *timeText) number(digits int) (number int64) {
	if t.digits() < digits {
		t.bad = true
		return 0
	}
	for _, digit := range t.rest[:digits] {
		number = number*10 + int64(digit-'0')
	}
	t.rest = t.rest[digits:]
	return number
}

func (t *timeText) skip(anyOf string) bool {
	for i := range len(anyOf) {
		if len(t.rest) > 0 && t.rest[0] == anyOf[i] {
			t.rest = t.rest[1:]
			return true
		}
	}
	return false
}

func (t *timeText) require(ok bool) { t.bad = t.bad || !ok }

func isDigit(c byte) bool { return c-'0' <= 9 }
