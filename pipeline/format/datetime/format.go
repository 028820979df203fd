package datetime

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// AppendISO8601 appends a time with 3 decimals, or the 6 or 9 that it needs, as in 2026-01-02T03:04:05.000Z.
func AppendISO8601(dst []byte, t time.Time) []byte {
	dst = t.AppendFormat(dst, time.RFC3339) // several times quicker than a layout with decimals
	var held [8]byte
	zoneStart := len(dst) - len("+00:00")
	if dst[len(dst)-1] == 'Z' {
		zoneStart = len(dst) - 1
	}
	zone := append(held[:0], dst[zoneStart:]...)
	dst = append(dst[:zoneStart], '.')
	nanos := t.Nanosecond()
	for {
		group := nanos / 1e6
		dst = append(dst, byte('0'+group/100), byte('0'+group/10%10), byte('0'+group%10))
		nanos = nanos % 1e6 * 1000
		if nanos == 0 {
			return append(dst, zone...)
		}
	}
}

// Formatter writes times in one format, in English. It is safe for concurrent use.
type Formatter struct {
	tokens []token // nil for ISO 8601 and for a count since 1970
	places epoch
	// IsCount says that it writes a whole number: the units since 1970.
	IsCount bool
}

// NewFormatter takes a named format or a Joda pattern. Its error names the fix.
func NewFormatter(text string) (f Formatter, err error) {
	name := strings.ToUpper(text)
	f.places, f.IsCount = builtIn[name].(epoch)
	switch {
	case f.IsCount, name == "ISO8601", name == "RFC3339":
		return f, nil
	case len(text) > maxText:
		return f, fmt.Errorf("the format is longer than the limit of %d bytes", maxText)
	case builtIn[name] != nil:
		return f, fmt.Errorf("%s can only be read", name)
	case named[name] != "":
		text = strings.TrimSuffix(named[name], "f")
	}
	f.tokens, err = tokenize(text, jodaLetters)
	if err == nil && len(f.tokens) != 0 && strings.Trim(text, "d") == "" {
		return f, nil // a day alone is no slip
	}
	if err == nil {
		err = checkLetters(f.tokens)
	}
	return f, err
}

// Append appends a time as it reads in its own zone.
func (f Formatter) Append(dst []byte, t time.Time) []byte {
	if f.IsCount {
		return f.appendCount(dst, t)
	}
	if f.tokens == nil {
		return AppendISO8601(dst, t)
	}
	for _, token := range f.tokens {
		dst = token.append(dst, t)
	}
	return dst
}

func (f Formatter) appendCount(dst []byte, t time.Time) []byte {
	switch f.places {
	case 0:
		return strconv.AppendInt(dst, t.Unix(), 10)
	case 3:
		return strconv.AppendInt(dst, t.UnixMilli(), 10)
	case 6:
		return strconv.AppendInt(dst, t.UnixMicro(), 10)
	}
	if t.Unix() <= 0 {
		return strconv.AppendInt(dst, t.UnixNano(), 10)
	}
	dst = strconv.AppendInt(dst, t.Unix(), 10) // in two parts, since an int64 ends in the year 2262
	return appendPadded(dst, t.Nanosecond(), 9)
}

func (tk token) append(dst []byte, t time.Time) []byte {
	switch {
	case tk.count == 0:
		return append(dst, tk.written)
	case tk.letter == 'S':
		end := len(dst) + min(tk.count, 9)
		return appendPadded(dst, t.Nanosecond(), 9)[:end]
	case tk.numeric():
		return appendPadded(dst, tk.number(t), tk.count)
	case tk.letter == 'G':
		return append(dst, "AD"...)
	case tk.letter == 'Z' && tk.count >= 3:
		return append(dst, t.Location().String()...)
	}
	return t.AppendFormat(dst, tk.layout())
}

// layout returns Go's layout for a letter that is written as a word or an offset.
func (tk token) layout() string {
	switch {
	case tk.letter == 'M' && tk.count == 3:
		return "Jan"
	case tk.letter == 'M':
		return "January"
	case tk.letter == 'E' && tk.count <= 3:
		return "Mon"
	case tk.letter == 'E':
		return "Monday"
	case tk.letter == 'a':
		return "PM"
	case tk.letter == 'z':
		return "MST"
	case tk.count == 1:
		return "-0700"
	}
	return "-07:00"
}

func (tk token) number(t time.Time) int {
	weekYear, week := t.ISOWeek()
	switch tk.letter {
	case 'C':
		return t.Year() / 100
	case 'y', 'Y':
		return tk.year(t.Year())
	case 'x':
		return tk.year(weekYear)
	case 'w':
		return week
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'e':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'K':
		return t.Hour() % 12
	case 'm':
		return t.Minute()
	}
	return t.Second()
}

func (tk token) year(year int) int {
	if tk.count == 2 {
		return year % 100
	}
	return year
}

func appendPadded(dst []byte, n, width int) []byte {
	var held [20]byte
	digits := strconv.AppendInt(held[:0], int64(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
