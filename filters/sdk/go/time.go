package sluice

// ParseTime returns milliseconds since the Unix epoch, without allocating, from any of:
//
//   - RFC 3339: 2026-12-25T10:00:00.250+01:00. A space may stand for the T, and a comma for the point.
//   - An access log's date: 25/Dec/2026:10:00:00 +0000.
//   - An epoch number, with or without a fraction: seconds up to 11 digits, milliseconds up to 14, microseconds up
//     to 17, and nanoseconds up to 19.
//
// A time with no zone is UTC.
func ParseTime(text []byte) (millis int64, ok bool) {
	var year, month, day int64
	switch {
	case len(text) >= len("2026-12-25T10:00:00") && text[4] == '-' && text[7] == '-' && (text[10]|lower == 't' || text[10] == ' '):
		year = 100*twoDigits(text, 0) + twoDigits(text, 2)
		month = twoDigits(text, 5)
		day = twoDigits(text, 8)
		text = text[11:]
	case len(text) >= len("25/Dec/2026:10:00:00") && text[2] == '/' && text[6] == '/' && text[11] == ':':
		year = 100*twoDigits(text, 7) + twoDigits(text, 9)
		month = monthNamed(text[3:6])
		day = twoDigits(text, 0)
		text = text[12:]
	default:
		return parseEpoch(text)
	}
	days, dayOK := daysSince1970(year, month, day)
	hour := twoDigits(text, 0)
	minute := twoDigits(text, 3)
	second := twoDigits(text, 6)
	thousandths, rest := cutFraction(text[8:])
	offset, zoneOK := zoneMinutes(rest)
	if !dayOK || !zoneOK || text[2] != ':' || text[5] != ':' || hour > 23 || minute > 59 || second > 60 {
		return 0, false
	}
	return (((days*24+hour)*60+minute-offset)*60+second)*1000 + thousandths, true
}

const (
	lower     = 0x20   // the bit that makes a letter lower case
	notDigits = 10_000 // too large for any part of a time
)

func twoDigits(text []byte, at int) int64 {
	tens := text[at] - '0'
	units := text[at+1] - '0'
	if tens > 9 || units > 9 {
		return notDigits
	}
	return 10*int64(tens) + int64(units)
}

// monthNamed returns 0 for three letters that name no month.
func monthNamed(name []byte) int64 {
	const names = "janfebmaraprmayjunjulaugsepoctnovdec"
	a := name[0] | lower
	b := name[1] | lower
	c := name[2] | lower
	for i := 0; i < len(names)-2; i += 3 {
		if a == names[i] && b == names[i+1] && c == names[i+2] {
			return int64(i/3 + 1)
		}
	}
	return 0
}

var daysBeforeMonth = [...]int64{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

func daysSince1970(year, month, day int64) (days int64, ok bool) {
	const daysBefore1970 = 719_528
	if year >= notDigits || month < 1 || month > 12 {
		return 0, false
	}
	start := daysBeforeMonth[month-1]
	end := daysBeforeMonth[month]
	if month >= 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		end++
		if month > 2 {
			start++
		}
	}
	leapDays := (year+3)/4 - (year+99)/100 + (year+399)/400
	return 365*year + leapDays + start + day - 1 - daysBefore1970, day >= 1 && day <= end-start
}

// zoneMinutes returns the offset from UTC of a zone that is the whole of text.
func zoneMinutes(text []byte) (offset int64, ok bool) {
	if len(text) == 0 || len(text) == 1 && text[0]|lower == 'z' {
		return 0, true
	}
	if text[0] == ' ' {
		text = text[1:]
	}
	if len(text) != len("+0100") && (len(text) != len("+01:00") || text[3] != ':') {
		return 0, false
	}
	hours := twoDigits(text, 1)
	minutes := twoDigits(text, len(text)-2)
	offset = 60*hours + minutes
	if text[0] == '-' {
		offset = -offset
	}
	return offset, (text[0] == '+' || text[0] == '-') && hours < 24 && minutes < 60
}

func parseEpoch(text []byte) (millis int64, ok bool) {
	var number uint64
	digits := 0
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		number = 10*number + uint64(text[digits]-'0')
	}
	thousandths, rest := cutFraction(text[digits:])
	switch {
	case digits == 0 || digits > 19 || len(rest) > 0:
		return 0, false
	case digits <= 11:
		return int64(number)*1000 + thousandths, true
	case digits <= 14:
		return int64(number), true
	case digits <= 17:
		return int64(number / 1e3), true
	}
	return int64(number / 1e6), true
}

// cutFraction reads the fraction that text starts with, if it does.
func cutFraction(text []byte) (thousandths int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	at := 1
	for weight := int64(100); at < len(text) && isDigit(text[at]); at, weight = at+1, weight/10 {
		thousandths += int64(text[at]-'0') * weight
	}
	return thousandths, text[at:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }
