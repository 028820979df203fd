package http

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
)

var errNotArray = errors.New(`expected an array such as [{"headers": {"k": "v"}, "body": "text"}]; ` +
	`for anything else set the source's format to "ndjson", "lines" or "blob"`)

// The faults of one event.
var (
	errNoBody = errors.New(`it has no "body", but other members; to take each object as it is, ` +
		`set the source's format = "ndjson" and send one on each line`)
	errNotObject        = errors.New("an event must be an object")
	errHeadersNotObject = errors.New(`"headers" must be an object`)
	errBodyNotString    = errors.New("the body must be a string")
	errHeaderNotString  = errors.New("a header's value must be a string")
	errNotUTF8          = errors.New("it has invalid UTF-8; name its charset in the request's Content-Type")
	errTooManyHeaders   = fmt.Errorf("an event may have at most %d headers", pipeline.MaxHeaders)
)

// lenient lets through half of a surrogate pair, which senders write when they cut a string short. It also lets
// through bytes that are not UTF-8, so those need a check of their own.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// json adds the events of Flume's array. The dead letter of a bad one has its JSON text as the body.
func (d *decoder) json(r io.Reader) error {
	array := jsontext.NewDecoder(r, lenient...)
	if token, err := array.ReadToken(); token.Kind() != '[' {
		return because(errNotArray, err)
	}
	a := elementReader{name: []byte{}, value: []byte{}}
	for array.PeekKind() != ']' {
		e := d.batch.Add([]byte{})
		element, err := array.ReadValue()
		if err == nil {
			err = a.event(e, element)
		}
		if err != nil {
			return fmt.Errorf("event %d: %w", d.batch.Len(), err)
		}
		if !utf8.Valid(element) {
			a.blame(errNotUTF8)
		}
		a.blame(d.sizeFault(e))
		if a.fault != nil {
			e.SetBody(element)
			d.fail(e, a.fault)
		}
		if err := d.checkCount(); err != nil {
			return err
		}
	}
	if _, err := array.ReadToken(); err != nil {
		return err
	}
	if _, err := array.ReadToken(); !errors.Is(err, io.EOF) {
		return because(errors.New("text follows the array"), err)
	}
	return d.finish()
}

// because adds the cause, if there is one, to a mistake.
func because(mistake, cause error) error {
	if cause == nil || errors.Is(cause, io.EOF) {
		return mistake
	}
	return fmt.Errorf("%w: %w", mistake, cause)
}

// elementReader reads the events of an array, with buffers that they share. Its methods return an error only if
// the text is not JSON.
type elementReader struct {
	jsontext.Decoder
	element     bytes.Buffer // which the decoder reads without a copy
	name, value []byte
	fault       error // the first of the current event
}

func (a *elementReader) blame(fault error) {
	if a.fault == nil {
		a.fault = fault
	}
}

// event fills e from an object. Members that Flume does not know become headers, so that nothing of it is dropped.
func (a *elementReader) event(e pipeline.Event, element []byte) error {
	a.element = *bytes.NewBuffer(element)
	a.Reset(&a.element, lenient...)
	a.fault = nil
	var hasBody, hasOthers bool
	err := a.members(errNotObject, func() error {
		switch {
		case a.PeekKind() == 'n' || string(a.name) == "charset": // a field of Flume's own class
			return a.SkipValue()
		case string(a.name) == "body":
			hasBody = true
			err := a.text(&a.value, errBodyNotString)
			e.SetBody(a.value)
			return err
		case string(a.name) == "headers":
			return a.members(errHeadersNotObject, func() error { return a.header(e, errHeaderNotString) })
		}
		hasOthers = true
		if a.fault == nil && e.Header(string(a.name)) != nil { // "headers" comes first
			return a.SkipValue()
		}
		return a.header(e, nil)
	})
	if hasOthers && !hasBody {
		a.blame(errNoBody)
	}
	return err
}

// header reads the value of the header a.name.
func (a *elementReader) header(e pipeline.Event, ifNested error) error {
	if a.PeekKind() == 'n' {
		return a.SkipValue()
	}
	if e.HeaderCount() == pipeline.MaxHeaders {
		a.blame(errTooManyHeaders)
		return a.SkipValue()
	}
	err := a.text(&a.value, ifNested)
	e.SetHeader(string(a.name), a.value)
	return err
}

// members reads an object. For each member it sets a.name and calls read, which must consume the value.
func (a *elementReader) members(ifNotObject error, read func() error) error {
	if a.PeekKind() != '{' {
		a.blame(ifNotObject)
		return a.SkipValue()
	}
	if _, err := a.ReadToken(); err != nil {
		return err
	}
	for a.PeekKind() != '}' {
		if err := a.text(&a.name, nil); err != nil {
			return err
		}
		if err := read(); err != nil {
			return err
		}
	}
	_, err := a.ReadToken()
	return err
}

// text reads a string into dst, and any other value as it is written. ifNested is the fault of an object or an array.
func (a *elementReader) text(dst *[]byte, ifNested error) error {
	value, err := a.ReadValue()
	if err != nil {
		return err
	}
	switch value.Kind() {
	case '"':
		*dst, _ = jsontext.AppendUnquote((*dst)[:0], value) // it complains of half a pair, but writes U+FFFD and goes on
		return nil
	case '{', '[':
		a.blame(ifNested)
	}
	*dst = append((*dst)[:0], value...)
	return nil
}
