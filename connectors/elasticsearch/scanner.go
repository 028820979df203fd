package elasticsearch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds a document's nesting. The server parses by recursion.
const maxDepth = 500

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", maxDepth)

// scanner checks JSON's grammar, and finds an object's top-level names, in one pass with no allocation. A general
// decoder would cost more than all the rest of the sink. Duplicate names are left for the server to find, and bad
// UTF-8 for appendJSON to mend.
//
// Each skip method takes the position where a token should start, and returns the one after it, or invalid.
type scanner struct {
	// present says which of the sought names the latest value has.
	present []bool

	sought  []string
	name    []byte
	tooDeep bool
}

const invalid = -1

// value returns the JSON object or string that text holds, less any BOM and blanks around it, or nil if text
// is anything else.
func (s *scanner) value(text []byte, sought []string) ([]byte, error) {
	s.sought, s.tooDeep = sought, false
	s.present = append(s.present[:0], make([]bool, len(sought))...)
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	start := skipBlanks(text, 0)
	if c := at(text, start); c != '{' && c != '"' {
		return nil, nil
	}
	end := s.skipValue(text, start, 0)
	if s.tooDeep {
		return nil, errTooDeep
	}
	if end == invalid || skipBlanks(text, end) < len(text) {
		clear(s.present)
		return nil, nil
	}
	return text[start:end], nil
}

func (s *scanner) skipValue(text []byte, i, depth int) int {
	switch at(text, i) {
	case '"':
		return skipString(text, i)
	case '{':
		return s.skipMembers(text, i, depth+1, '}')
	case '[':
		return s.skipMembers(text, i, depth+1, ']')
	case 't':
		return skipWord(text, i, "true")
	case 'f':
		return skipWord(text, i, "false")
	case 'n':
		return skipWord(text, i, "null")
	}
	return skipNumber(text, i)
}

// skipMembers skips an object or an array.
func (s *scanner) skipMembers(text []byte, i, depth int, closer byte) int {
	if s.tooDeep = depth > maxDepth; s.tooDeep {
		return invalid
	}
	if i = skipBlanks(text, i+1); at(text, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			end := skipString(text, i)
			colon := skipBlanks(text, end)
			if at(text, colon) != ':' {
				return invalid
			}
			if depth == 1 && len(s.sought) > 0 {
				s.note(text[i:end])
			}
			i = skipBlanks(text, colon+1)
		}
		switch i = skipBlanks(text, s.skipValue(text, i, depth)); at(text, i) {
		case ',':
			i = skipBlanks(text, i+1)
		case closer:
			return i + 1
		default:
			return invalid
		}
	}
}

func (s *scanner) note(quoted []byte) {
	name := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		s.name, _ = jsontext.AppendUnquote(s.name[:0], quoted) // the only error left is bad UTF-8, which it mends
		name = s.name
	}
	for i, sought := range s.sought {
		if sought == string(name) {
			s.present[i] = true
		}
	}
}

// at returns 0, which fits nowhere in JSON, at the end of text and at invalid.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipBlanks(text []byte, i int) int {
	for c := at(text, i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = at(text, i) {
		i++
	}
	return i
}

func skipWord(text []byte, i int, word string) int {
	if i == invalid || !bytes.HasPrefix(text[i:], []byte(word)) {
		return invalid
	}
	return i + len(word)
}

func skipString(text []byte, i int) int {
	if at(text, i) != '"' {
		return invalid
	}
	for i++; ; {
		// Pass eight bytes at a time, up to the first quote, backslash or control character.
		for ; i+8 <= len(text); i += 8 {
			const ones = 0x0101010101010101
			w := binary.LittleEndian.Uint64(text[i:])
			if special := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones)) &^ w & (0x80 * ones); special != 0 {
				i += bits.TrailingZeros64(special) / 8
				break
			}
		}
		switch c := at(text, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c != '\\':
			i++
		case strings.IndexByte(`"\/bfnrt`, at(text, i+1)) >= 0:
			i += 2
		case at(text, i+1) == 'u' && i+6 <= len(text) && len(bytes.TrimLeft(text[i+2:i+6], "0123456789abcdefABCDEF")) == 0:
			i += 6
		default:
			return invalid
		}
	}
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
		if i++; at(text, i) == '+' || at(text, i) == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i
}

func skipDigits(text []byte, start int) int {
	i := start
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
