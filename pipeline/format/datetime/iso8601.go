package datetime

import "time"

// iso8601 is a calendar, ordinal or week date, with as much of a time as there is, and perhaps an offset.
type iso8601 struct{}

func (iso8601) parse(text []byte, zone *time.Location, now time.Time) (time.Time, error) {
	s := scanner{rest: text}
	r := reading{zone: zone, hasYear: true}
	r.year = s.digits(4, 4)
	if s.skip('-') {
		r.readExtendedDate(&s)
	} else {
		r.month = s.inRange(s.digits(2, 2), 1, 12)
		r.day = s.inRange(s.digits(2, 2), 1, 31)
		s.require(s.at('T')) // eight digits alone may as well be a count of seconds
	}
	if s.skipLetter('t') || s.skip(' ') {
		s.skip(' ')
		if s.atDigit() {
			r.readClock(&s)
			s.skip(' ')
		}
		if len(s.rest) > 0 {
			r.offset = s.namedOffset()
			r.hasOffset = true
		}
	}
	if !s.done() {
		return time.Time{}, errMismatch
	}
	return r.time(now)
}

// readExtendedDate reads what follows "2026-": "01-02", "01", "002", "W01-5" or "W01".
func (r *reading) readExtendedDate(s *scanner) {
	if s.skipLetter('w') {
		r.week = s.inRange(s.digits(1, 2), 1, 53)
		if s.skip('-') {
			r.weekday = s.inRange(s.digits(1, 1), 1, 7)
		}
		return
	}
	length := len(s.rest)
	number := s.digits(1, 3)
	if length-len(s.rest) == 3 {
		r.yearDay = s.inRange(number, 1, 366)
		return
	}
	r.month = s.inRange(number, 1, 12)
	if s.skip('-') {
		r.day = s.inRange(s.digits(1, 2), 1, 31)
	}
}

// readClock reads an hour, and a minute and a second if they are there. The last of them may have a fraction.
func (r *reading) readClock(s *scanner) {
	r.hour = s.inRange(s.digits(1, 2), 0, 23)
	secondsInLast := int64(3600)
	if minute, ok := s.clockPart(); ok {
		r.minute = s.inRange(minute, 0, 59)
		secondsInLast = 60
	}
	if second, ok := s.clockPart(); ok {
		r.second = s.inRange(second, 0, 60)
		secondsInLast = 1
	}
	r.nanos = s.optionalFraction() * secondsInLast
}

// clockPart reads a minute or a second, with or without its colon.
func (s *scanner) clockPart() (value int, ok bool) {
	switch {
	case s.skip(':'):
		return s.digits(1, 2), true
	case s.atDigit():
		return s.digits(2, 2), true
	}
	return 0, false
}
