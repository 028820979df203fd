package elasticsearch

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds a document's nesting. The server parses by recursion.
const maxDepth = 500

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", maxDepth)

// Duplicate names are left for the server to find, which is far cheaper; bad UTF-8 is mended by appendJSON.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// scanner examines JSON without allocating.
type scanner struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
	name    []byte
	present []bool
}

func (s *scanner) start(text []byte) {
	s.input = *bytes.NewBuffer(text) // the decoder reads a Buffer in place
	s.decoder.Reset(&s.input, lenient...)
}

// value returns the JSON object or string that text holds, less any BOM and blanks around it, or nil if text
// is anything else.
func (s *scanner) value(text []byte) ([]byte, error) {
	text = bytes.Trim(bytes.TrimPrefix(text, []byte("\uFEFF")), " \t\r\n")
	if len(text) == 0 || text[0] != '{' && text[0] != '"' {
		return nil, nil
	}
	s.start(text)
	if value, _ := s.decoder.ReadValue(); len(value) != len(text) {
		return nil, nil
	}
	if len(text) > 2*maxDepth && bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxDepth {
		for s.start(text); s.decoder.InputOffset() < int64(len(text)); {
			if _, err := s.decoder.ReadToken(); err != nil || s.decoder.StackDepth() > maxDepth {
				return nil, errTooDeep
			}
		}
	}
	return text, nil
}

// has reports which of names a valid object has at its top level. The result is valid until the next call.
func (s *scanner) has(object []byte, names []string) []bool {
	s.present = append(s.present[:0], make([]bool, len(names))...)
	s.start(object)
	for _, err := s.decoder.ReadToken(); err == nil && s.decoder.PeekKind() == '"'; _, err = s.decoder.ReadValue() {
		quoted, _ := s.decoder.ReadValue()
		s.name, _ = jsontext.AppendUnquote(s.name[:0], quoted)
		if i := slices.IndexFunc(names, func(name string) bool { return name == string(s.name) }); i >= 0 {
			s.present[i] = true
		}
	}
	return s.present
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// appendJSON appends valid JSON as one line of UTF-8. A line break in valid JSON can only be a blank between tokens.
func appendJSON(dst, value []byte) []byte {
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

// appendString appends text as a JSON string.
func appendString[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the only error says that bad UTF-8 became U+FFFD
	return dst
}

// appendName starts a member of the open object that dst ends in.
func appendName[T string | []byte](dst []byte, name T) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(appendString(dst, name), ':')
}
