package datetime

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const jodaLetters = "yYMdDEHkhKamsSZz"

// token is a run of one pattern letter or, with no count, one literal byte.
type token struct {
	letter byte
	count  int
	packed bool // a number follows at once, so this one has exactly count digits
}

func (t token) numeric() bool {
	return t.count > 0 && (strings.IndexByte("yYdDHkhKmsS", t.letter) >= 0 || t.letter == 'M' && t.count < 3)
}

// pattern is a Joda pattern. Go's layouts cannot stand in for one: they have no way to quote a literal.
type pattern []token

func compile(text, letters string) (p pattern, err error) {
	quoted := false
	seen := map[byte]bool{}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "''"):
			p = append(p, token{letter: c})
			i++
		case c == '\'':
			quoted = !quoted
		case quoted || !isLetter(c):
			p = append(p, token{letter: c})
		case strings.IndexByte(letters, c) < 0 || i > 0 && text[i-1] == '%':
			return nil, fmt.Errorf("%q is not understood here; write a pattern such as \"yyyy-MM-dd'T'HH:mm:ss.SSSZ\", with "+
				"other letters in single quotes, or one of ISO8601, RFC3339, RFC1123, HTTPDATE, SYSLOG, UNIX, UNIX_MS, "+
				"UNIX_US and UNIX_NS", c)
		default:
			t := token{letter: c, count: len(text[i:]) - len(strings.TrimLeft(text[i:], string(c)))}
			if last := len(p) - 1; last >= 0 && t.numeric() {
				p[last].packed = true
			}
			p = append(p, t)
			i += t.count - 1
			seen[c] = true
		}
	}
	switch {
	case quoted:
		return nil, errors.New("a quote is not closed; add one, or write '' for a literal quote")
	case len(seen) == 0:
		return nil, errors.New(`it has no letters; write a pattern such as "yyyy-MM-dd HH:mm:ss"`)
	case seen['D'] && seen['M']:
		return nil, errors.New("the letter D is the day of the year; write dd for the day of the month")
	case seen['d'] && !seen['M']:
		return nil, errors.New("it has a day but no month; the month is MM, and mm is the minute")
	}
	return p, nil
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// reading is what a text says.
type reading struct {
	year, month, day, yearDay    int
	hour, minute, second, nanos  int
	offset                       int // seconds east
	hasYear, hasOffset, halfDays bool
	afternoon                    bool
	zone                         *time.Location
	abbreviation                 []byte
}

func (p pattern) parse(text []byte, zone *time.Location, now time.Time) (time.Time, bool) {
	s := scanner{rest: text}
	r := reading{month: 1, day: 1, zone: zone}
	for _, t := range p {
		r.read(&s, t, now)
		if s.failed {
			break
		}
	}
	if !s.done() {
		return time.Time{}, false
	}
	if r.hasYear {
		return r.time()
	}
	// Logs are about the past, give or take a wrong clock. Eight years always hold a 29 February.
	latest := now.AddDate(0, 1, 0)
	for r.year = latest.Year(); r.year >= latest.Year()-8; r.year-- {
		if t, ok := r.time(); ok && t.Before(latest) {
			return t, true
		}
	}
	return time.Time{}, false
}

func (r *reading) read(s *scanner, t token, now time.Time) {
	if t.count == 0 {
		s.literal(t.letter)
		return
	}
	switch t.letter {
	case 'y', 'Y':
		r.hasYear = true
		if t.count == 2 {
			first := now.Year() - 80
			r.year = first + (s.digits(2, 2)-first%100+100)%100
		} else {
			r.year = s.digits(4, 4)
		}
	case 'M':
		if t.count >= 3 {
			r.month = 1 + s.name(months)
		} else {
			r.month = s.number(t, 2, 1, 12)
		}
	case 'd':
		r.day = s.number(t, 2, 1, 31)
	case 'D':
		r.yearDay = s.number(t, 3, 1, 366)
	case 'E':
		s.name(weekdays)
	case 'H':
		r.hour = s.number(t, 2, 0, 23)
	case 'k':
		r.hour = s.number(t, 2, 1, 24) % 24
	case 'h':
		r.hour = s.number(t, 2, 1, 12) % 12
		r.halfDays = true
	case 'K':
		r.hour = s.number(t, 2, 0, 11)
		r.halfDays = true
	case 'a':
		r.afternoon = s.name(halves) == 1
	case 'm':
		r.minute = s.number(t, 2, 0, 59)
	case 's':
		r.second = s.number(t, 2, 0, 60)
	case 'S':
		r.nanos = s.fraction()
	case 'f':
		if s.skip('.') || s.skip(',') {
			r.nanos = s.fraction()
		}
	case 'Z':
		if t.count >= 3 {
			r.zone = s.zone()
		} else {
			r.offset = s.offset()
			r.hasOffset = true
		}
	case 'z':
		r.abbreviation = s.take(isLetter)
	}
}

func (r reading) time() (time.Time, bool) {
	if r.halfDays && r.afternoon {
		r.hour += 12
	}
	if r.yearDay > 0 {
		r.month = 1
		r.day = r.yearDay
	}
	day := time.Date(r.year, time.Month(r.month), r.day, 0, 0, 0, 0, time.UTC)
	if day.Year() != r.year || r.yearDay == 0 && day.Day() != r.day {
		return day, false
	}
	in := func(zone *time.Location) time.Time {
		return time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanos, zone)
	}
	switch name := string(r.abbreviation); {
	case r.hasOffset || name == "UTC" || name == "GMT" || name == "UT" || name == "Z":
		return in(time.UTC).Add(-time.Duration(r.offset) * time.Second), true
	case name == "":
		return in(r.zone), true
	default:
		// Zones share abbreviations, so only the configured zone's count.
		for _, months := range [...]int{0, -3, 3, 6} {
			if known, offset := day.AddDate(0, months, 0).In(r.zone).Zone(); known == name {
				return in(time.UTC).Add(-time.Duration(offset) * time.Second), true
			}
		}
		return day, false
	}
}
