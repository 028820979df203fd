package kv

import "bytes"

// token is a key or a value: text[start:end], with any quotes or brackets.
type token struct {
	start, end int
	enclosed   bool
}

// item is a pair, or else a word, which has only a key.
type item struct {
	key, value token
	isPair     bool
}

// scanner splits a text into items.
type scanner struct {
	*syntax
	text []byte
	at   int
	// A search for a closer that has failed is not made again over the same text, which keeps the time linear.
	unclosedQuote, unclosedApostrophe, unclosedBracket int
}

// more moves to the next item, and reports whether there is one.
func (s *scanner) more() bool {
	for s.is(s.at, pairSeparator|blank) {
		length := s.separatorAt(s.at, pairSeparator)
		if length == 0 && !s.is(s.at, blank) {
			break
		}
		s.at += max(length, 1)
	}
	return s.at < len(s.text)
}

// read fills in an empty item.
func (s *scanner) read(it *item) {
	s.token(&it.key, pairSeparator|valueSeparator)
	start := s.at
	if s.is(start, blank) {
		start = s.skipBlanks(start)
	}
	length := s.separatorAt(start, valueSeparator)
	startsNextWord := s.blanksSeparate && start > s.at && !s.isSpaced(start+length)
	if length == 0 || startsNextWord {
		return
	}
	s.at = start + length
	if start == it.key.start { // no key
		s.bare(&it.key, pairSeparator)
		it.key.start = start
		return
	}
	it.isPair = true
	if s.is(s.at, blank) || s.is(s.at-1, blank) {
		s.skipToValue(string(s.text[it.key.end:s.at]) != "=")
	}
	s.token(&it.value, pairSeparator)
}

// separatorAt returns the length of the separator of a class that starts at an offset, or 0.
func (s *scanner) separatorAt(i int, c class) int {
	switch {
	case i == len(s.text) || s.classes[s.text[i]]&c == 0:
		return 0
	case s.classes[s.text[i]]&long == 0:
		return 1
	case c == pairSeparator:
		return prefixLength(s.text[i:], s.pairSeparators)
	}
	return prefixLength(s.text[i:], s.valueSeparators)
}

// endsToken reports whether the text ends at an offset, or a separator of one of the classes starts there.
func (s *scanner) endsToken(i int, ends class) bool {
	return i == len(s.text) || s.separatorAt(i, ends&valueSeparator) > 0 || s.separatorAt(i, ends&pairSeparator) > 0
}

func (s *scanner) is(i int, c class) bool { return i < len(s.text) && s.classes[s.text[i]]&c != 0 }

// skipBlanks stops at a separator that starts with a blank, unless all blanks separate pairs.
func (s *scanner) skipBlanks(i int) int {
	for s.is(i, blank) && s.separatorAt(i, valueSeparator) == 0 && (s.blanksSeparate || s.separatorAt(i, pairSeparator) == 0) {
		i++
	}
	return i
}

// skipToValue skips the blanks after a value separator. Where blanks separate pairs, they mean an empty value in logfmt,
// as in `a= b`, but not in a spaced style, as in `a = b` or `a: b`.
func (s *scanner) skipToValue(spaced bool) {
	start := s.skipBlanks(s.at)
	switch {
	case !s.blanksSeparate:
		s.at = start
	case !spaced:
	case s.isSpacedKey(start) && s.is(start-1, blank):
		s.at = start - 1
	default:
		s.at = start
	}
}

// isSpacedKey reports whether the word at an offset has a value separator and a blank after it.
func (s *scanner) isSpacedKey(start int) bool {
	if start == len(s.text) || s.closers[s.text[start]] != 0 {
		return false
	}
	end := s.skipBlanks(s.bareEnd(start, pairSeparator|valueSeparator))
	length := s.separatorAt(end, valueSeparator)
	return length > 0 && s.isSpaced(end+length)
}

// isSpaced reports whether the separator that ends at an offset has a blank at its end, or nothing after it.
func (s *scanner) isSpaced(end int) bool {
	return end == len(s.text) || s.is(end, blank) || s.is(end-1, blank)
}

// token reads up to a separator of one of the classes. A quote or bracket encloses it only if it is closed just there.
func (s *scanner) token(t *token, ends class) {
	opens := s.at < len(s.text) && s.closers[s.text[s.at]] != 0
	if !opens || !s.enclosed(t, ends) {
		s.bare(t, ends)
	}
}

// enclosed reads a token that starts with a quote or bracket, if that is closed.
func (s *scanner) enclosed(t *token, ends class) bool {
	start := s.at
	unclosed := s.unclosed(s.text[start])
	if start < *unclosed {
		return false
	}
	closer := s.closer(start)
	next, ok := s.afterCloser(closer, ends)
	if !ok && isQuote(s.text[start]) {
		closer, next, ok = s.closerAfterBackslash(start, closer, ends)
	}
	if !ok {
		*unclosed = closer
		return false
	}
	s.at = next
	*t = token{start, closer + 1, true}
	return true
}

func (s *scanner) unclosed(opener byte) *int {
	switch opener {
	case '"':
		return &s.unclosedQuote
	case '\'':
		return &s.unclosedApostrophe
	}
	return &s.unclosedBracket
}

// closer returns the offset of what closes the quote or bracket at start, or else the length of the text.
func (s *scanner) closer(start int) int {
	opener := s.text[start]
	closer := s.closers[opener]
	depth := 1
	for i := start + 1; i < len(s.text); i++ {
		switch s.text[i] {
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		case opener:
			depth++
		case '\\':
			if s.escapes {
				i++
			}
		}
	}
	return len(s.text)
}

// closerAfterBackslash tries the first quote of all, for a writer that escapes nothing, as in dir="C:\logs\". If that
// fails too, it returns the closer that has failed before.
func (s *scanner) closerAfterBackslash(start, failed int, ends class) (closer, next int, ok bool) {
	closer = start + 1 + bytes.IndexByte(s.text[start+1:failed], s.text[start])
	if closer == start || s.text[closer-1] != '\\' || !s.endsToken(closer+1, ends) {
		return failed, 0, false
	}
	return closer, closer + 1, true
}

// afterCloser returns where to go on after a closer, if a token can end there.
func (s *scanner) afterCloser(closer int, ends class) (next int, ok bool) {
	if closer == len(s.text) {
		return 0, false
	}
	next = closer + 1
	for s.is(next, punctuation) && !s.endsToken(next, ends) {
		next++
	}
	if s.blanksSeparate {
		return next, next > closer+1 || s.endsToken(next, ends)
	}
	return next, s.endsToken(s.skipBlanks(next), ends)
}

// bare reads up to a separator of one of the classes, and leaves out the blanks before that.
func (s *scanner) bare(t *token, ends class) {
	t.start = s.at
	s.at = s.bareEnd(s.at, ends)
	t.end = s.at
	for t.end > t.start && s.is(t.end-1, blank) {
		t.end--
	}
}

func (s *scanner) bareEnd(i int, ends class) int {
	classes := &s.classes
	for n, b := range s.text[i:] {
		if c := classes[b]; c&ends != 0 && (c&long == 0 || s.endsToken(i+n, ends)) {
			return i + n
		}
	}
	return len(s.text)
}
