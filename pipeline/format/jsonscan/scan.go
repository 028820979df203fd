// Package jsonscan checks JSON, finds its members, and escapes its strings, in place and with no allocation. It is
// for work that is done for each event. Everything else uses encoding/json.
//
// The grammar is that of RFC 8259. As with encoding/json, a string may hold bytes that are not UTF-8 or half of a
// surrogate pair, and an object may repeat a name. [AppendUnquote] and [RepeatFinder] serve callers that refuse those.
//
// Like its parent, this package is outside the compatibility promise.
package jsonscan

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"
)

// MaxDepth is the usual limit on the nesting of objects and arrays. It is that of encoding/json.
const MaxDepth = 10_000

// The faults of a text. They quote nothing of it, and come with an offset.
var (
	ErrSyntax    = errors.New("invalid JSON")
	ErrTruncated = errors.New("unexpected EOF in JSON")
	ErrTooDeep   = errors.New("JSON exceeds the max depth")
)

// Valid reports whether text is one value, with any white space around it, nested at most [MaxDepth] deep.
func Valid(text []byte) bool {
	end, err := SkipValue(text, SkipSpace(text, 0), MaxDepth)
	return err == nil && SkipSpace(text, end) == len(text)
}

// SkipValue checks the value that starts exactly at text[start], and returns the offset just after it. With an error,
// the offset is that of the fault. The value may have maxDepth levels of objects and arrays.
func SkipValue(text []byte, start, maxDepth int) (end int, err error) {
	s := scanner{text: text}
	return s.result(s.skipValue(start, maxDepth))
}

// SkipSpace returns the offset of the first byte from text[i] on that is not white space.
func SkipSpace(text []byte, i int) int {
	for c := at(text, i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = at(text, i) {
		i++
	}
	return i
}

// scanner checks the grammar.
//
// Each skip function takes the offset where a token should start, and returns the offset after it, or else a fault.
// A fault is a negative number. Every skip function passes one on unchanged, so steps can be chained with no check
// between them.
type scanner struct {
	text    []byte
	tooDeep bool
}

// faultAt returns the fault for an offset, or i itself if that is a fault already.
func faultAt(i int) int {
	if i < 0 {
		return i
	}
	return ^i
}

// result turns what a skip function has returned into an offset and an error.
func (s *scanner) result(i int) (int, error) {
	switch {
	case i >= 0:
		return i, nil
	case s.tooDeep:
		return ^i, ErrTooDeep
	case ^i >= len(s.text):
		return len(s.text), ErrTruncated
	}
	return ^i, ErrSyntax
}

// at returns text[i]. At the end of text, and for a fault, it returns 0, which fits nowhere in JSON.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skipValue skips a value that may have so many levels of nesting.
func (s *scanner) skipValue(i, levels int) int {
	switch at(s.text, i) {
	case '"':
		return skipString(s.text, i)
	case '{':
		return s.skipMembers(i, levels, '}')
	case '[':
		return s.skipMembers(i, levels, ']')
	case 't':
		return skipWord(s.text, i, "true")
	case 'f':
		return skipWord(s.text, i, "false")
	case 'n':
		return skipWord(s.text, i, "null")
	}
	return skipNumber(s.text, i)
}

// skipMembers skips an object or an array.
func (s *scanner) skipMembers(i, levels int, closer byte) int {
	if levels <= 0 {
		s.tooDeep = true
		return faultAt(i)
	}
	text := s.text
	i = SkipSpace(text, i+1)
	if at(text, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			i = SkipSpace(text, skipString(text, i))
			if at(text, i) != ':' {
				return faultAt(i)
			}
			i = SkipSpace(text, i+1)
		}
		if at(text, i) == '"' { // the usual value, which is worth saving a call for
			i = skipString(text, i)
		} else {
			i = s.skipValue(i, levels-1)
		}
		i = SkipSpace(text, i)
		switch at(text, i) {
		case ',':
			i = SkipSpace(text, i+1)
		case closer:
			return i + 1
		default:
			return faultAt(i)
		}
	}
}

func skipWord(text []byte, i int, word string) int {
	for n := range len(word) {
		if at(text, i+n) != word[n] {
			return faultAt(i + n)
		}
	}
	return i + len(word)
}

// Strings are read eight bytes at a time, as one word. A byte times eachByte is a word of eight such bytes.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// specialBytes sets the high bit of the first quote, backslash or control character in a little-endian word. It may
// set those of later bytes too, but of no earlier one.
func specialBytes(word uint64) uint64 {
	quotes := (word ^ '"'*eachByte) - eachByte
	backslashes := (word ^ '\\'*eachByte) - eachByte
	controls := word - ' '*eachByte
	return (quotes | backslashes | controls) &^ word & highBits
}

func skipString(text []byte, i int) int {
	if at(text, i) != '"' {
		return faultAt(i)
	}
	i++
	for {
		for ; i+8 <= len(text); i += 8 {
			if special := specialBytes(binary.LittleEndian.Uint64(text[i : i+8])); special != 0 {
				i += bits.TrailingZeros64(special) / 8
				break
			}
		}
		switch c := at(text, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return faultAt(i)
		case c != '\\':
			i++
		default:
			i = skipEscape(text, i)
			if i < 0 {
				return i
			}
		}
	}
}

// skipEscape skips a backslash and what belongs to it.
func skipEscape(text []byte, i int) int {
	switch at(text, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for digit := i + 2; digit < i+6; digit++ {
			if strings.IndexByte("0123456789abcdefABCDEF", at(text, digit)) < 0 {
				return faultAt(digit)
			}
		}
		return i + 6
	}
	return faultAt(i + 1)
}

func skipNumber(text []byte, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = skipDigits(text, i)
	}
	if at(text, i) == '.' {
		i = skipDigits(text, i+1)
	}
	if c := at(text, i); c == 'e' || c == 'E' {
		i++
		if sign := at(text, i); sign == '+' || sign == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i
}

// skipDigits skips one digit or more.
func skipDigits(text []byte, start int) int {
	i := start
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return faultAt(i)
	}
	return i
}
