package hbase

import (
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

var (
	errNotObject = errors.New("the body is not a JSON object")
	errTrailing  = errors.New("the body has more text after its JSON object")
)

// addFields adds a cell for each top-level field that is not null. Only strings are decoded, so a number keeps
// every digit.
func (b *builder) addFields(body []byte) error {
	body = format.TrimBOM(body)
	start := jsonscan.SkipSpace(body, 0)
	if start == len(body) || body[start] != '{' {
		return errNotObject
	}
	fields := jsonscan.Open(body, start, jsonscan.MaxDepth)
	for fields.Next() {
		name := b.cellText(fields.Name())
		isNull := fields.Value()[0] == 'n'
		if !isNull && (b.sink.fills(name) || b.isKeyColumn(name)) {
			b.add(name, b.cellText(fields.Value()))
		}
		if len(b.cells)-b.first > maxColumns {
			return errTooWide
		}
	}
	end, err := fields.End()
	if err != nil {
		return fmt.Errorf("the body's JSON is invalid, cut short or nested too deep at byte %d", end)
	}
	if offset, found := b.repeats.Find(body[:end]); found {
		return fmt.Errorf("the body's JSON repeats a field at byte %d", offset)
	}
	if jsonscan.SkipSpace(body, end) < len(body) {
		return errTrailing
	}
	return nil
}

// cellText returns a string's text, and any other value as it is written.
func (b *builder) cellText(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	start := len(b.text)
	b.text, _ = jsonscan.AppendUnquote(b.text, value)
	return b.text[start:]
}
