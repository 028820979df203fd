package format

import (
	"encoding/base64"
	"errors"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// jsonLine is the line {"headers":{...},"body":"..."}. A missing body is null. JSON strings cannot hold bytes that are
// not UTF-8, so such a body goes in "body_base64" instead, and such a header, name and value, in "headers_base64".
type jsonLine struct{}

func (jsonLine) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = append(dst, `{"headers":`...)
	dst, written := appendHeaders(dst, e, true)
	if written < e.HeaderCount() {
		dst = append(dst, `,"headers_base64":`...)
		dst, _ = appendHeaders(dst, e, false)
	}
	switch body := e.Body(); {
	case body == nil:
		dst = append(dst, `,"body":null`...)
	case utf8.Valid(body):
		dst = append(dst, `,"body":`...)
		dst = jsonscan.AppendQuote(dst, body)
	default:
		dst = append(dst, `,"body_base64":`...)
		dst = appendBase64(dst, body)
	}
	return append(dst, "}\n"...), nil
}

// IsTextHeader reports whether the format "json" writes a header under "headers", rather than "headers_base64".
func IsTextHeader(name, value []byte) bool { return utf8.Valid(name) && utf8.Valid(value) }

// appendHeaders adds an object of the headers that are text, or of those that are not.
func appendHeaders(dst []byte, e pipeline.Event, asText bool) (_ []byte, written int) {
	appendString := appendBase64
	if asText {
		appendString = jsonscan.AppendQuote
	}
	dst = append(dst, '{')
	for name, value := range e.Headers() {
		if IsTextHeader(name, value) != asText {
			continue
		}
		if written > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(dst, name)
		dst = append(dst, ':')
		dst = appendString(dst, value)
		written++
	}
	return append(dst, '}'), written
}

func appendBase64(dst, value []byte) []byte {
	dst = append(dst, '"')
	dst = base64.StdEncoding.AppendEncode(dst, value)
	return append(dst, '"')
}

var errNotJSON = errors.New("it is not valid JSON; each line must be one whole value in UTF-8")

// jsonValue is a body that must be one JSON value in UTF-8.
type jsonValue struct{}

func (jsonValue) DecodeRecord(e pipeline.Event, record []byte) error {
	if !utf8.Valid(record) || !jsonscan.Valid(record) {
		return errNotJSON
	}
	return raw{}.DecodeRecord(e, record)
}
