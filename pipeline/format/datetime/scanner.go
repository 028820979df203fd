package datetime

// scanner consumes a text. Once it has failed, what it returns means nothing.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) done() bool { return !s.failed && len(s.rest) == 0 }

func (s *scanner) require(ok bool) {
	if !ok {
		s.failed = true
	}
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

func (s *scanner) at(c byte) bool { return len(s.rest) > 0 && s.rest[0] == c }
func (s *scanner) atDigit() bool  { return len(s.rest) > 0 && isDigit(s.rest[0]) }

func (s *scanner) skip(c byte) bool {
	if !s.at(c) {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// skipLetter is like skip, and takes either case of c, which is in lower case.
func (s *scanner) skipLetter(c byte) bool {
	if len(s.rest) == 0 || lower(s.rest[0]) != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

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
	rest := s.rest
	n := 0
	for ; n < most && n < len(rest) && isDigit(rest[n]); n++ {
		value = value*10 + int(rest[n]-'0')
	}
	s.require(n >= least)
	s.rest = rest[n:]
	return value
}

func (s *scanner) inRange(value, low, high int) int {
	s.require(value >= low && value <= high)
	return value
}

// sign reads a sign if there is one, and returns 1 or -1.
func (s *scanner) sign() int {
	if s.skip('-') {
		return -1
	}
	s.skip('+')
	return 1
}

// fraction reads at most so many digits after a point, as billionths.
func (s *scanner) fraction(most int) (nanos int64) {
	s.require(s.atDigit())
	scale := int64(1e9)
	for ; most > 0 && s.atDigit(); most-- {
		scale /= 10
		nanos += int64(s.rest[0]-'0') * scale
		s.rest = s.rest[1:]
	}
	return nanos
}

// optionalFraction reads a point or a comma and its digits, if they are there.
func (s *scanner) optionalFraction() (nanos int64) {
	if s.skip('.') || s.skip(',') {
		return s.fraction(maxText)
	}
	return 0
}

// offset reads Z, +01, +0100, +01:00 or +01:00:00, as seconds east of UTC.
func (s *scanner) offset() (seconds int) {
	if s.skipLetter('z') {
		return 0
	}
	s.require(s.at('+') || s.at('-'))
	sign := s.sign()
	seconds = s.inRange(s.digits(2, 2), 0, 23) * 3600
	colons := s.at(':')
	for _, unit := range [...]int{60, 1} {
		if !s.atOffsetPart(colons) {
			break
		}
		s.skip(':')
		seconds += s.inRange(s.digits(2, 2), 0, 59) * unit
	}
	return sign * seconds
}

func (s *scanner) atOffsetPart(colons bool) bool {
	if colons {
		return len(s.rest) > 1 && s.rest[0] == ':' && isDigit(s.rest[1])
	}
	return s.atDigit()
}

// namedOffset is like offset, and also reads UTC and GMT, alone or with an offset, as in GMT+04:00.
func (s *scanner) namedOffset() (seconds int) {
	if !s.atUTC() {
		return s.offset()
	}
	s.rest = s.rest[3:]
	if len(s.rest) > 2 && (s.at('+') || s.at('-')) && isDigit(s.rest[1]) {
		return s.offset()
	}
	return 0
}

func (s *scanner) atUTC() bool {
	return len(s.rest) >= 3 && (string(s.rest[:3]) == "UTC" || string(s.rest[:3]) == "GMT")
}
