package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// TimestampField is the field that holds a document's time.
const TimestampField = "@timestamp"

// maxDocumentDepth bounds a document's nesting, because Elasticsearch parses by recursion.
const maxDocumentDepth = 500

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", maxDocumentDepth)

// document is a JSON object on one line, with no line feed: the body, and the chosen headers that it lacks. Any other
// body becomes a string, even a number or an array, so that the text field has one type in an index's mapping.
type document struct {
	Options
	added   []string // Headers, and then TimestampField if that is wanted too
	present []bool   // which of added the current body has
}

func newDocument(options Options) Encoder {
	added := options.Headers
	if options.AddTimestamp && !slices.Contains(added, TimestampField) {
		added = append(slices.Clip(added), TimestampField)
	}
	return &document{Options: options, added: added, present: make([]bool, len(added))}
}

func (d *document) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	value, err := objectOrString(e.Body(), d.added, d.present)
	if err != nil {
		return nil, err
	}
	dst = d.appendUnclosed(dst, e.Body(), value)
	for i, name := range d.added {
		switch header := e.Header(name); {
		case d.present[i], !isObject(value) && name == d.TextField:
		case header != nil && i < len(d.Headers):
			dst = appendName(dst, []byte(name))
			dst = jsonscan.AppendQuote(dst, header)
		case d.AddTimestamp && name == TimestampField:
			if dst, err = appendTimestamp(dst, e); err != nil {
				return nil, err
			}
		}
	}
	return append(dst, '}'), nil
}

// appendUnclosed appends a body as an object without its closing brace. value is what [objectOrString] found in it.
func (d *document) appendUnclosed(dst, body, value []byte) []byte {
	if isObject(value) {
		unclosed := value[:len(value)-1]
		if jsonscan.SkipSpace(unclosed, 1) == len(unclosed) {
			return append(dst, '{') // with no white space, so that appendName sees an empty object
		}
		return appendOnOneLine(dst, unclosed)
	}
	dst = append(dst, '{')
	dst = appendName(dst, []byte(d.TextField))
	if value != nil {
		return appendOnOneLine(dst, value)
	}
	return jsonscan.AppendQuote(dst, body)
}

// objectOrString returns the JSON object or string that text holds, less any byte order mark and white space around
// it, or nil if text is anything else. It notes in present which of the names the object has at its top level.
func objectOrString(text []byte, names []string, present []bool) (value []byte, err error) {
	clear(present)
	text = TrimBOM(text)
	text = text[jsonscan.SkipSpace(text, 0):]
	var end int
	switch {
	case isObject(text) && len(names) > 0:
		end, err = findNames(text, names, present)
	case isObject(text), len(text) > 0 && text[0] == '"':
		end, err = jsonscan.SkipValue(text, 0, maxDocumentDepth)
	default:
		return nil, nil
	}
	if err == nil && jsonscan.SkipSpace(text, end) == len(text) {
		return text[:end], nil
	}
	if errors.Is(err, jsonscan.ErrTooDeep) {
		return nil, errTooDeep
	}
	clear(present)
	return nil, nil
}

func findNames(object []byte, names []string, present []bool) (end int, err error) {
	members := jsonscan.Open(object, 0, maxDocumentDepth)
	for members.Next() {
		for i, name := range names {
			if members.NameIs(name) {
				present[i] = true
			}
		}
	}
	return members.End()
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

// appendName starts a member of the unclosed object that dst ends in.
func appendName(dst, name []byte) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	dst = jsonscan.AppendQuote(dst, name)
	return append(dst, ':')
}

// appendTimestamp adds [TimestampField]: the header of that name, or else the event's time, or else the present.
func appendTimestamp(dst []byte, e pipeline.Event) ([]byte, error) {
	dst = appendName(dst, []byte(TimestampField))
	if header := e.Header(TimestampField); header != nil {
		return jsonscan.AppendQuote(dst, header), nil
	}
	t, err := PreciseEventTime(e)
	if err != nil {
		return nil, err
	}
	dst = append(dst, '"')
	dst = t.UTC().AppendFormat(dst, time.RFC3339Nano)
	return append(dst, '"'), nil
}
