package format

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxDocumentDepth bounds a document's nesting, because Elasticsearch parses by recursion.
const maxDocumentDepth = 500

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", maxDocumentDepth)

// scanned is what one pass over a body has found.
type scanned struct {
	// value is the JSON object or string that the body holds, less any byte order mark and white space around it. It is
	// nil if the body is anything else.
	value []byte
	// broken says that the body starts like an object, and is none.
	broken bool
	// timestamp is the JSON of the object's [TimestampField], or nil.
	timestamp []byte
	// mayClash says that a member's name starts like one of the names that scan was given.
	mayClash bool
}

func scan(text []byte, names []string) (found scanned, err error) {
	text = TrimBOM(text)
	text = text[jsonscan.SkipSpace(text, 0):]
	var end int
	switch {
	case isObject(text):
		end, err = found.readMembers(text, names)
	case len(text) > 0 && text[0] == '"':
		end, err = jsonscan.SkipValue(text, 0, maxDocumentDepth)
	default:
		return scanned{}, nil
	}
	if errors.Is(err, jsonscan.ErrTooDeep) {
		return scanned{}, errTooDeep
	}
	if err == nil && jsonscan.SkipSpace(text, end) == len(text) {
		found.value = text[:end]
		return found, nil
	}
	return scanned{broken: isObject(text)}, nil
}

func (s *scanned) readMembers(object []byte, names []string) (end int, err error) {
	members := jsonscan.Open(object, 0, maxDocumentDepth)
	for members.Next() {
		if members.NameIs(TimestampField) {
			s.timestamp = members.Value()
		}
		for _, name := range names {
			s.mayClash = s.mayClash || startsAlike(members.Name(), name)
		}
	}
	return members.End()
}

// startsAlike reports whether a member's name, as JSON, may be the same as name up to the first dot of either.
func startsAlike(quoted []byte, name string) bool {
	for i, c := range quoted[1:] {
		switch nameEnds := i == len(name) || name[i] == '.'; {
		case c == '\\':
			return true
		case nameEnds:
			return c == '"' || c == '.'
		case c != name[i]:
			return false
		}
	}
	return false
}

// appendOnOneLine appends valid JSON as one line of UTF-8. A line break in valid JSON can only be between tokens.
func appendOnOneLine(dst, value []byte) []byte {
	if !utf8.Valid(value) {
		value = bytes.ToValidUTF8(value, []byte("\uFFFD"))
	}
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return append(dst, value...)
	}
	for _, c := range value {
		if c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
}
