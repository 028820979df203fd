package javascript

import (
	"strconv"
	"strings"
	"time"
)

// parseTime returns Unix milliseconds. It takes the same forms as that function does in every SDK.
func parseTime(text string) (millis int64, ok bool) {
	const (
		isoDate = len("2026-12-25T")
		logDate = len("25/Dec/2026:")
	)
	var day time.Time
	var err error
	switch {
	case len(text) > isoDate && text[4] == '-' && strings.ContainsRune("Tt ", rune(text[isoDate-1])):
		day, err = time.Parse(time.DateOnly, text[:isoDate-1])
		text = text[isoDate:]
	case len(text) > logDate && text[2] == '/':
		day, err = time.Parse("02/Jan/2006:", text[:logDate])
		text = text[logDate:]
	default:
		return parseEpoch(text)
	}
	millis, ok = parseClock(text)
	return day.UnixMilli() + millis, ok && err == nil
}

// parseClock reads a time of day and its zone, and returns the milliseconds since that day began in UTC.
func parseClock(text string) (millis int64, ok bool) {
	if len(text) < len("10:00:00") || text[2] != ':' || text[5] != ':' {
		return 0, false
	}
	hour := twoDigits(text)
	minute := twoDigits(text[3:])
	second := twoDigits(text[6:])
	thousandths, zone := cutFraction(text[8:])
	offset, ok := zoneMinutes(zone)
	return ((hour*60+minute-offset)*60+second)*1000 + thousandths, ok && hour < 24 && minute < 60 && second <= 60
}

// twoDigits returns 100 if text does not start with two digits.
func twoDigits(text string) int64 {
	n, err := strconv.ParseUint(text[:2], 10, 8)
	if err != nil {
		return 100
	}
	return int64(n)
}

func zoneMinutes(text string) (offset int64, ok bool) {
	if text == "" || strings.EqualFold(text, "z") {
		return 0, true
	}
	text = strings.TrimPrefix(text, " ")
	if len(text) != len("+0100") && (len(text) != len("+01:00") || text[3] != ':') {
		return 0, false
	}
	hours := twoDigits(text[1:])
	minutes := twoDigits(text[len(text)-2:])
	offset = 60*hours + minutes
	if text[0] == '-' {
		offset = -offset
	}
	return offset, (text[0] == '+' || text[0] == '-') && hours < 24 && minutes < 60
}

// parseEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by their number of digits.
func parseEpoch(text string) (millis int64, ok bool) {
	digits, rest := cutDigits(text)
	thousandths, rest := cutFraction(rest)
	number, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case err != nil || len(digits) > 19 || rest != "":
		return 0, false
	case len(digits) <= 11:
		return int64(number)*1000 + thousandths, true
	case len(digits) <= 14:
		return int64(number), true
	case len(digits) <= 17:
		return int64(number / 1e3), true
	}
	return int64(number / 1e6), true
}

// cutFraction reads the fraction that text starts with, if it does.
func cutFraction(text string) (thousandths int64, rest string) {
	if text == "" || text[0] != '.' && text[0] != ',' {
		return 0, text
	}
	digits, rest := cutDigits(text[1:])
	if digits == "" {
		return 0, text
	}
	thousandths, _ = strconv.ParseInt((digits + "00")[:3], 10, 64)
	return thousandths, rest
}

func cutDigits(text string) (digits, rest string) {
	end := strings.IndexFunc(text, isNotDigit)
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}
