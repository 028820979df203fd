package format

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
)

// AppendText adds e's body, as it is, and a line feed.
func AppendText(dst []byte, e pipeline.Event) []byte {
	return append(append(dst, e.Body()...), '\n')
}

// AppendJSON adds the line {"headers":{...},"body":"..."}. A missing body is null. JSON strings cannot hold bytes
// that are not UTF-8, so such a body goes in "body_base64" instead, and such a header, name and value, in
// "headers_base64".
func AppendJSON(dst []byte, e pipeline.Event) []byte {
	dst, written := appendHeaders(append(dst, `{"headers":`...), e, true)
	if written < e.HeaderCount() {
		dst, _ = appendHeaders(append(dst, `,"headers_base64":`...), e, false)
	}
	switch body := e.Body(); {
	case body == nil:
		dst = append(dst, `,"body":null`...)
	case utf8.Valid(body):
		dst = appendString(append(dst, `,"body":`...), body, true)
	default:
		dst = appendString(append(dst, `,"body_base64":`...), body, false)
	}
	return append(dst, "}\n"...)
}

// appendHeaders adds an object of the headers that are text, or of those that are not.
func appendHeaders(dst []byte, e pipeline.Event, text bool) (_ []byte, written int) {
	dst = append(dst, '{')
	for name, value := range e.Headers() {
		if isText := utf8.Valid(name) && utf8.Valid(value); isText != text {
			continue
		}
		if written++; written > 1 {
			dst = append(dst, ',')
		}
		dst = appendString(append(appendString(dst, name, text), ':'), value, text)
	}
	return append(dst, '}'), written
}

func appendString(dst, value []byte, text bool) []byte {
	if !text {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, value) // fails only on bytes that are not UTF-8
	return dst
}
