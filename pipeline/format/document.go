package format

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// A DocumentEncoder writes an event as a JSON object on one line, with no line feed.
type DocumentEncoder interface {
	Encoder
	// Flaws returns those of the last event that was encoded.
	Flaws() Flaws
}

// Flaws are the faults of an event that did not keep it from becoming a document, and that a user should hear of.
type Flaws struct {
	// BrokenJSON says that the body starts like an object but is not valid JSON, and so became a string.
	BrokenJSON bool
	// BadTime says that a time of the event could not be read, and so another took its place.
	BadTime bool
}

// NewDocumentEncoder returns a new encoder for the format "document", "logstash" or "dynamic".
func NewDocumentEncoder(name string, options Options) (DocumentEncoder, error) {
	base := documentBase{Options: options}
	switch name {
	case "document":
		return &document{documentBase: base}, nil
	case "logstash":
		return &logstash{base}, nil
	case "dynamic":
		return &dynamic{base}, nil
	}
	return nil, fmt.Errorf("unknown format %q", name)
}

// documentBase is what the formats of documents have in common.
type documentBase struct {
	Options
	flaws   Flaws
	scratch []byte
}

func (d *documentBase) Flaws() Flaws { return d.flaws }

// start begins a new event's document.
func (d *documentBase) start(e pipeline.Event) (scanned, error) {
	body, err := scan(e.Body(), d.Headers)
	d.flaws = Flaws{BrokenJSON: body.broken}
	return body, err
}

// document is the body with the chosen headers. A body that is no JSON object becomes a string, even a number or an
// array, so that the text field has one type in an index's mapping.
type document struct {
	documentBase
	added   []byte // the members that follow the body's, each after a comma
	value   []byte // of the member that is being added
	clashes clashes
}

func (d *document) AppendRecord(dst []byte, e pipeline.Event) ([]byte, error) {
	body, err := d.start(e)
	if err != nil {
		return nil, err
	}
	d.added = d.added[:0]
	d.clashes.reset()
	d.addHeaders(e, body)
	d.addTimestamp(e, body)

	dst = d.appendUnclosed(dst, e.Body(), body.value)
	added := d.added
	if dst[len(dst)-1] == '{' {
		added = bytes.TrimPrefix(added, []byte(","))
	}
	dst = append(dst, added...)
	return append(dst, '}'), nil
}

func (d *document) addHeaders(e pipeline.Event, body scanned) {
	for _, name := range d.Headers {
		header := e.Header(name)
		if header == nil || !isObject(body.value) && name == d.TextField {
			continue
		}
		if d.AddTimestamp && name == TimestampField {
			if isDate(header) {
				continue
			}
			name = displacedPrefix + name
		}
		d.value = d.appendHeader(d.value[:0], e, name == timeHeader, header)
		d.add(name, body.value, body.mayClash)
	}
}

func (d *document) addTimestamp(e pipeline.Event, body scanned) {
	if !d.wantsTimestamp(e, body) {
		return
	}
	own := body.timestamp
	if isTime(e.Header(TimestampField)) && slices.Contains(d.Headers, TimestampField) {
		own = nil // like any header that is asked for, this one wins
	}
	d.value = d.appendTimestamp(d.value[:0], e, own)
	if !bytes.Equal(d.value, body.timestamp) {
		d.add(TimestampField, body.value, body.timestamp != nil)
	}
}

// add gives the document a member with this name and d.value, unless the body has that very member.
func (d *document) add(name string, object []byte, mayClash bool) {
	if mayClash && !d.clashes.makeRoom(object, name, d.value) {
		return
	}
	d.added = append(d.added, ',')
	d.added = jsonscan.AppendQuote(d.added, []byte(name))
	d.added = append(d.added, ':')
	d.added = append(d.added, d.value...)
}

// appendUnclosed appends a body as an object without its closing brace. value is what [scan] found in it.
func (d *document) appendUnclosed(dst, body, value []byte) []byte {
	if isObject(value) {
		unclosed := value[:len(value)-1]
		if jsonscan.SkipSpace(unclosed, 1) == len(unclosed) {
			return append(dst, '{') // with no white space, so that it is seen to be empty
		}
		return d.clashes.appendRenamed(dst, unclosed)
	}
	dst = append(dst, '{')
	dst = appendName(dst, []byte(d.TextField))
	if value != nil {
		return appendOnOneLine(dst, value)
	}
	return jsonscan.AppendQuote(dst, body)
}

// appendName starts a member of the unclosed object that dst ends in.
func appendName(dst, name []byte) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	dst = jsonscan.AppendQuote(dst, name)
	return append(dst, ':')
}
