package datetime

import (
	"bytes"
	"strings"
	"sync"
	"time"
)

var (
	months   = bytes.Fields([]byte("January February March April May June July August September October November December"))
	weekdays = bytes.Fields([]byte("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"))
	halves   = bytes.Fields([]byte("AM PM"))
)

// scanner consumes a text. Once it has failed, what it returns means nothing.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) done() bool      { return !s.failed && len(s.rest) == 0 }
func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (s *scanner) skip(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) literal(c byte) { s.require(s.skip(c)) }

// take consumes one or more bytes of a class.
func (s *scanner) take(class func(byte) bool) (run []byte) {
	n := 0
	for n < len(s.rest) && class(s.rest[n]) {
		n++
	}
	s.require(n > 0)
	run = s.rest[:n]
	s.rest = s.rest[n:]
	return run
}

func (s *scanner) digits(least, most int) (value int) {
	n := 0
	for ; n < min(most, len(s.rest)) && isDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	s.require(n >= least)
	s.rest = s.rest[n:]
	return value
}

// number allows a space in front, since days and hours are often padded with one.
func (s *scanner) number(t token, width, low, high int) (value int) {
	if t.packed {
		value = s.digits(min(t.count, width), min(t.count, width))
	} else {
		s.skip(' ')
		value = s.digits(1, width)
	}
	s.require(value >= low && value <= high)
	return value
}

// fraction reads the digits after a point as billionths.
func (s *scanner) fraction() (nanos int) {
	scale := int(1e9)
	for _, c := range s.take(isDigit) {
		scale /= 10
		nanos += int(c-'0') * scale
	}
	return nanos
}

// name returns the index of the name that comes next, in full or as its first three letters.
func (s *scanner) name(names [][]byte) int {
	for i, name := range names {
		for _, n := range [...]int{len(name), min(len(name), 3)} {
			if len(s.rest) >= n && bytes.EqualFold(s.rest[:n], name[:n]) {
				s.rest = s.rest[n:]
				return i
			}
		}
	}
	s.failed = true
	return 0
}

// offset reads Z, +01, +0100 or +01:00.
func (s *scanner) offset() (seconds int) {
	if s.skip('Z') {
		return 0
	}
	sign := -1
	if !s.skip('-') {
		s.literal('+')
		sign = 1
	}
	hours := s.digits(2, 2)
	minutes := 0
	if s.skip(':') || len(s.rest) > 0 && isDigit(s.rest[0]) {
		minutes = s.digits(2, 2)
	}
	s.require(hours < 24 && minutes < 60)
	return sign * (hours*3600 + minutes*60)
}

// zones holds only the names that exist, which bounds it.
var zones sync.Map

func (s *scanner) zone() *time.Location {
	name := string(s.take(func(c byte) bool { return isLetter(c) || isDigit(c) || strings.IndexByte("/_+-", c) >= 0 }))
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	s.require(len(name) <= 64 && !strings.Contains(name, "//"))
	if s.failed {
		return nil
	}
	zone, err := time.LoadLocation(name)
	s.require(err == nil)
	if !s.failed {
		zones.Store(name, zone)
	}
	return zone
}
