package hbase

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errNotObject = errors.New("the body is not a JSON object")
	errTrailing  = errors.New("the body has more text after its JSON object")

	lenient = jsontext.AllowInvalidUTF8(true)
)

// addFields adds a cell for each top-level field that is not null. Only strings are decoded, so a number keeps
// every digit.
func (b *builder) addFields(body []byte) error {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	b.input = *bytes.NewBuffer(body)
	b.decoder.Reset(&b.input, lenient)
	if token, err := b.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return errNotObject
	}
	for b.decoder.PeekKind() != '}' {
		name, err := b.nextValue(body)
		if err != nil {
			return err
		}
		value, err := b.nextValue(body)
		if err != nil {
			return err
		}
		if name := b.cellText(name); value.Kind() != 'n' && (b.sink.fills(name) || b.isKeyColumn(name)) {
			b.add(name, b.cellText(value))
		}
		if len(b.cells)-b.first > maxColumns {
			return errTooWide
		}
	}
	if _, err := b.decoder.ReadToken(); err != nil {
		return describeJSON(err)
	}
	if _, err := b.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errTrailing
	}
	return nil
}

// nextValue returns a part of body, which outlasts the decoder's own result.
func (b *builder) nextValue(body []byte) (jsontext.Value, error) {
	value, err := b.decoder.ReadValue()
	if err != nil {
		return nil, describeJSON(err)
	}
	end := int(b.decoder.InputOffset())
	return body[end-len(value) : end], nil
}

func (b *builder) cellText(value jsontext.Value) []byte {
	if value.Kind() != '"' {
		return value
	}
	start := len(b.text)
	b.text, _ = jsontext.AppendUnquote(b.text, value) // it can only object to bad UTF-8, which it replaces
	return b.text[start:]
}

// describeJSON leaves out the decoder's message, which quotes the body.
func describeJSON(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return errNotObject
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the body's JSON repeats a field at byte %d", syntax.ByteOffset)
	}
	return fmt.Errorf("the body's JSON is invalid, cut short or nested too deep at byte %d", syntax.ByteOffset)
}
