package program

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
)

// jsonFormat sends whole events. It keeps its buffers from one answer to the next.
type jsonFormat struct {
	fail func(e pipeline.Event, reason string)

	source  bytes.Buffer
	decoder jsontext.Decoder
	edit    edit
	strings []byte // holds those of edit
	stale   [][]byte
}

func (*jsonFormat) refusal(pipeline.Event) string { return "" }

// appendLine writes an event as the file sink's JSON format does.
func (*jsonFormat) appendLine(dst []byte, e pipeline.Event) []byte {
	dst, skipped := appendHeaders(append(dst, `{"headers":`...), e, plain)
	if skipped {
		dst, _ = appendHeaders(append(dst, `,"headers_base64":`...), e, encoded)
	}
	if body := e.Body(); body == nil {
		dst = append(dst, `,"body":null`...)
	} else if spellingOf(body, nil) == plain {
		dst = plain.append(append(dst, `,"body":`...), body)
	} else {
		dst = encoded.append(append(dst, `,"body_base64":`...), body)
	}
	return append(dst, "}\n"...)
}

// appendHeaders adds an object of the headers that have one spelling, and reports whether there are others.
func appendHeaders(dst []byte, e pipeline.Event, s spelling) (_ []byte, skipped bool) {
	dst = append(dst, '{')
	for name, value := range e.Headers() {
		if spellingOf(name, value) == s {
			dst = append(s.append(append(s.append(dst, name), ':'), value), ',')
		} else {
			skipped = true
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}'), skipped
}

// A spelling is how bytes are written in a JSON string, which can hold only UTF-8.
type spelling int

const (
	plain   spelling = iota
	encoded          // in base64
)

func spellingOf(name, value []byte) spelling {
	if utf8.Valid(name) && utf8.Valid(value) {
		return plain
	}
	return encoded
}

func (s spelling) append(dst, value []byte) []byte {
	if s == encoded {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, value) // fails only on bytes that are not UTF-8
	return dst
}
