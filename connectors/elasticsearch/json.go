package elasticsearch

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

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
