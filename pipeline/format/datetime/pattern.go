package datetime

import (
	"strings"
	"time"
)

// pattern is a Joda pattern. Go's layouts cannot stand in for one: they have no way to quote a literal.
type pattern struct {
	tokens []token
	locale *Locale
}

func (p *pattern) parse(text []byte, zone *time.Location, now time.Time) (time.Time, error) {
	s := scanner{rest: text}
	r := reading{zone: zone}
	for i := range p.tokens {
		if t := &p.tokens[i]; t.count == 0 {
			s.require(s.skipLetter(t.letter))
		} else {
			r.read(&s, t, p.locale)
		}
		if s.failed {
			break
		}
	}
	if !s.done() {
		return time.Time{}, errMismatch
	}
	return r.time(now)
}

// read takes the value of one pattern letter.
func (r *reading) read(s *scanner, t *token, locale *Locale) {
	switch t.letter {
	case 'G':
		s.require(s.name(&locale.eras, t.next) == 1) // an event's time cannot be BC
	case 'C':
		r.century = s.number(t, 2, 1, 99)
	case 'y', 'Y', 'x':
		r.readYear(s, t)
	case 'M':
		if t.count >= 3 {
			r.month = 1 + s.name(&locale.months, t.next)
		} else {
			r.month = s.number(t, 2, 1, 12)
		}
	case 'w':
		r.week = s.number(t, 2, 1, 53)
	case 'd':
		r.day = s.number(t, 2, 1, 31)
	case 'D':
		r.yearDay = s.number(t, 3, 1, 366)
	case 'e':
		r.weekday = s.number(t, max(t.count, 1), 1, 7)
	case 'E':
		r.weekday = 1 + s.name(&locale.days, t.next)
	case 'Z', 'z':
		r.readZone(s, t)
	default:
		r.readClockLetter(s, t, locale)
	}
}

func (r *reading) readClockLetter(s *scanner, t *token, locale *Locale) {
	switch t.letter {
	case 'H':
		r.hour = s.number(t, 2, 0, 23)
		r.fullDay = true
	case 'k':
		r.hour = s.number(t, 2, 1, 24) % 24
		r.fullDay = true
	case 'h':
		r.hour = s.number(t, 2, 1, 12) % 12
	case 'K':
		r.hour = s.number(t, 2, 0, 11)
	case 'a':
		r.afternoon = s.name(&locale.halves, t.next) == 1
	case 'm':
		r.minute = s.number(t, 2, 0, 59)
	case 's':
		r.second = s.number(t, 2, 0, 60)
	case 'S':
		if t.packed {
			r.nanos = s.fraction(t.count)
		} else {
			r.nanos = s.fraction(maxText)
		}
	case 'f':
		r.nanos = s.optionalFraction()
	}
}

// readYear takes four digits, or two for "yy". Joda would read 26 as the year 26 for "yyyy", which no log means.
func (r *reading) readYear(s *scanner, t *token) {
	r.hasYear = true
	r.weekYear = t.letter == 'x'
	if t.count != 2 {
		r.year = s.digits(4, 4)
		return
	}
	r.year = s.digits(2, 2)
	r.shortYear = t.packed || !s.atDigit()
	if !r.shortYear {
		r.year = r.year*100 + s.digits(2, 2)
	}
}

func (r *reading) readZone(s *scanner, t *token) {
	switch {
	case t.letter == 'Z' && t.count >= 3:
		name := s.take(func(c byte) bool { return isLetter(c) || isDigit(c) || strings.IndexByte("/_+-", c) >= 0 })
		if !s.failed {
			r.zone = findZone(name)
			s.require(r.zone != nil)
		}
	case t.letter == 'Z' || s.at('+') || s.at('-') || s.atUTC():
		r.offset = s.namedOffset()
		r.hasOffset = true
	default:
		r.abbreviation = s.take(isLetter)
	}
}

// number allows a space in front, since days and hours are often padded with one.
func (s *scanner) number(t *token, width, low, high int) int {
	if rest := s.rest; width == 2 && t.count == 2 && len(rest) >= 2 && isDigit(rest[0]) && isDigit(rest[1]) { // the usual case
		s.rest = rest[2:]
		return s.inRange(int(rest[0]-'0')*10+int(rest[1]-'0'), low, high)
	}
	if t.packed {
		width = min(t.count, width)
		return s.inRange(s.digits(width, width), low, high)
	}
	s.skip(' ')
	return s.inRange(s.digits(1, width), low, high)
}
