package format

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// ErrTooManyHeaders is the fault of a record with more headers than an event can have.
var ErrTooManyHeaders = fmt.Errorf("an event may have at most %d headers", pipeline.MaxHeaders)

var (
	errNoBody = errors.New(`it has no "body", but other members; to take each object as it is, ` +
		`set the source's format = "ndjson" and send one on each line`)
	errNotObject        = errors.New("an event must be an object")
	errHeadersNotObject = errors.New(`"headers" must be an object`)
	errBodyNotString    = errors.New("the body must be a string")
	errHeaderNotString  = errors.New("a header's value must be a string")
	errNotUTF8          = errors.New("it has invalid UTF-8; name its charset in the request's Content-Type")
)

// flumeJSON is the object {"headers":{...},"body":"..."}, read as loosely as Flume's JSONHandler reads it. Members
// that Flume does not know become headers, so that nothing is dropped. Half of a surrogate pair, which senders write
// when they cut a string short, becomes U+FFFD.
//
// It reads on after a fault, so that the dead letter has all the headers that can be read.
type flumeJSON struct {
	name, value []byte // never nil
	fault       error  // the first of the current record
}

func newFlumeJSON(Options) Decoder { return &flumeJSON{name: []byte{}, value: []byte{}} }

func (f *flumeJSON) DecodeRecord(e pipeline.Event, record []byte) error {
	f.fault = nil
	if isObject(record) {
		f.readEvent(e, record)
	} else {
		f.noteFault(errNotObject)
	}
	if !utf8.Valid(record) {
		f.noteFault(errNotUTF8)
	}
	return f.fault
}

func (f *flumeJSON) noteFault(fault error) {
	if f.fault == nil {
		f.fault = fault
	}
}

func (f *flumeJSON) readEvent(e pipeline.Event, object []byte) {
	var hasBody, hasOthers bool
	members := jsonscan.Open(object, 0, jsonscan.MaxDepth)
	for members.Next() {
		value := members.Value()
		f.name, _ = jsonscan.AppendUnquote(f.name[:0], members.Name())
		switch {
		case isNull(value):
		case string(f.name) == "charset": // a field of Flume's own class
		case string(f.name) == "body":
			hasBody = true
			e.SetBody(f.textOf(value, errBodyNotString))
		case string(f.name) == "headers":
			f.readHeaders(e, value)
		default:
			hasOthers = true
			if f.fault != nil || e.Header(string(f.name)) == nil { // one from "headers" wins
				f.setHeader(e, value, nil)
			}
		}
	}
	if end, err := members.End(); err != nil || jsonscan.SkipSpace(object, end) < len(object) {
		f.noteFault(errNotJSON)
	}
	if hasOthers && !hasBody {
		f.noteFault(errNoBody)
	}
}

func (f *flumeJSON) readHeaders(e pipeline.Event, object []byte) {
	if !isObject(object) {
		f.noteFault(errHeadersNotObject)
		return
	}
	members := jsonscan.Open(object, 0, jsonscan.MaxDepth)
	for members.Next() {
		if !isNull(members.Value()) {
			f.name, _ = jsonscan.AppendUnquote(f.name[:0], members.Name())
			f.setHeader(e, members.Value(), errHeaderNotString)
		}
	}
}

// setHeader sets the header f.name.
func (f *flumeJSON) setHeader(e pipeline.Event, value []byte, ifNested error) {
	if e.HeaderCount() == pipeline.MaxHeaders {
		f.noteFault(ErrTooManyHeaders)
		return
	}
	e.SetHeader(string(f.name), f.textOf(value, ifNested))
}

// textOf returns a string's text, and any other value as it is written. ifNested is the fault of an object or an array.
func (f *flumeJSON) textOf(value []byte, ifNested error) []byte {
	switch value[0] {
	case '"':
		f.value, _ = jsonscan.AppendUnquote(f.value[:0], value)
		return f.value
	case '{', '[':
		f.noteFault(ifNested)
	}
	return value
}

func isNull(value []byte) bool { return value[0] == 'n' }

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }
