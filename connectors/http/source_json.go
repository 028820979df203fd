package http

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	errNotArray = errors.New(`expected an array such as [{"headers": {"k": "v"}, "body": "text"}]; ` +
		`for anything else set the source's format to "ndjson", "lines" or "blob"`)
	errTooManyHeaders = fmt.Errorf("an event may have at most %d headers", pipeline.MaxHeaders)
)

// json adds the events of Flume's array.
func (d decoder) json(r io.Reader) error {
	a := arrayReader{Decoder: jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true)), name: []byte{}, value: []byte{}}
	if token, err := a.ReadToken(); token.Kind() != '[' {
		return because(errNotArray, err)
	}
	for a.PeekKind() != ']' {
		if err := a.event(d.batch.Add([]byte{})); err != nil {
			return fmt.Errorf("event %d: %w", d.batch.Len(), err)
		}
		if err := d.checkLast(); err != nil {
			return err
		}
	}
	if _, err := a.ReadToken(); err != nil {
		return err
	}
	if _, err := a.ReadToken(); !errors.Is(err, io.EOF) {
		return because(errors.New("text follows the array"), err)
	}
	return nil
}

// because adds the cause, if there is one, to a mistake.
func because(mistake, cause error) error {
	if cause == nil || errors.Is(cause, io.EOF) {
		return mistake
	}
	return fmt.Errorf("%w: %w", mistake, cause)
}

// arrayReader reads the events of an array, with buffers that they share.
type arrayReader struct {
	*jsontext.Decoder
	name, value []byte
}

// event fills e from an object. Like Flume, it passes over members that it does not know.
func (a *arrayReader) event(e pipeline.Event) error {
	return a.members("an event", func() error {
		switch {
		case a.PeekKind() == 'n':
		case string(a.name) == "body":
			err := a.text(&a.value, "the body")
			e.SetBody(a.value)
			return err
		case string(a.name) == "headers":
			return a.members(`"headers"`, func() error { return a.header(e) })
		}
		return a.SkipValue()
	})
}

func (a *arrayReader) header(e pipeline.Event) error {
	if a.PeekKind() == 'n' {
		return a.SkipValue()
	}
	if e.HeaderCount() == pipeline.MaxHeaders {
		return errTooManyHeaders
	}
	err := a.text(&a.value, "a header's value")
	e.SetHeader(string(a.name), a.value)
	return err
}

// members reads an object. For each member it sets a.name and calls read, which must consume the value.
func (a *arrayReader) members(what string, read func() error) error {
	if token, err := a.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return fmt.Errorf("%s must be an object", what)
	}
	for a.PeekKind() != '}' {
		if err := a.text(&a.name, "a name"); err != nil {
			return err
		}
		if err := read(); err != nil {
			return err
		}
	}
	_, err := a.ReadToken()
	return err
}

// text reads a string into dst. Like Flume, it takes a number or a boolean as it is written.
func (a *arrayReader) text(dst *[]byte, what string) error {
	if kind := a.PeekKind(); kind == '{' || kind == '[' {
		return fmt.Errorf("%s must be a string", what)
	}
	value, err := a.ReadValue()
	if err == nil && value.Kind() == '"' {
		*dst, err = jsontext.AppendUnquote((*dst)[:0], value)
	} else {
		*dst = append((*dst)[:0], value...)
	}
	return err
}
