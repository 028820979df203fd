package format

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
)

// AppendText adds e's body, as it is, and a line feed.
func AppendText(dst []byte, e pipeline.Event) []byte {
	return append(append(dst, e.Body()...), '\n')
}

func appendRaw(dst []byte, e pipeline.Event) []byte { return append(dst, e.Body()...) }

// headersText writes lines such as "{a=1, b=2} body".
type headersText struct{ headers [][2][]byte }

func (h *headersText) append(dst []byte, e pipeline.Event) []byte {
	for name, value := range e.Headers() {
		h.headers = append(h.headers, [2][]byte{name, value})
	}
	slices.SortFunc(h.headers, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
	dst = append(dst, '{')
	for i, header := range h.headers {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(append(append(dst, header[0]...), '='), header[1]...)
	}
	h.headers = slices.Delete(h.headers, 0, len(h.headers))
	return AppendText(append(dst, "} "...), e)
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
