package jsonparse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// maxEncodings bounds how often a text may have been put inside a string.
const maxEncodings = 8

var (
	errEmpty     = errors.New("the text is empty, so it is not JSON")
	errTruncated = errors.New("the JSON is cut off; if it spans lines, join them with the source's multiline")
	errTooDeep   = fmt.Errorf("the JSON is nested more than %d levels deep", jsonscan.MaxDepth)
)

// decoder keeps its buffers from one text to the next. What it returns is valid until its next call.
type decoder struct {
	quoted    []byte
	unescaped [maxEncodings][]byte
	compact   bytes.Buffer
	repeats   jsonscan.RepeatFinder
}

// decode returns the JSON value in text.
func (d *decoder) decode(text []byte) (document.Value, error) {
	value, err := validate(text)
	if err != nil {
		inner, ok := d.unwrapBare(text)
		if !ok {
			return nil, err
		}
		value = inner
	}
	if inner, ok := d.unwrap(value); ok {
		value = inner
	}
	return d.clean(value), nil
}

// validate returns the value that text holds, without the byte order mark and the white space around it.
func validate(text []byte) (document.Value, error) {
	start := jsonscan.SkipSpace(text, len(text)-len(format.TrimBOM(text)))
	if start == len(text) {
		return nil, errEmpty
	}
	end, err := jsonscan.SkipValue(text, start, jsonscan.MaxDepth)
	switch {
	case errors.Is(err, jsonscan.ErrTruncated):
		return nil, errTruncated
	case errors.Is(err, jsonscan.ErrTooDeep):
		return nil, errTooDeep
	case err != nil:
		return nil, syntaxError(end)
	}
	if next := jsonscan.SkipSpace(text, end); next < len(text) {
		return nil, syntaxError(next)
	}
	return text[start:end], nil
}

// syntaxError is the offset of a fault. Its text is made only if someone asks, since many lines of a log may not be JSON.
type syntaxError int

func (offset syntaxError) Error() string {
	return fmt.Sprintf("the text is not valid JSON at byte %d; if only some lines are JSON, set fallback_field", int(offset)+1)
}

// unwrap returns the object or array that a string holds, perhaps inside further strings.
func (d *decoder) unwrap(value document.Value) (_ document.Value, ok bool) {
	if value.Kind() != document.String {
		return nil, false
	}
	for level := 0; level < maxEncodings && value.Kind() == document.String; level++ {
		d.unescaped[level], _ = jsonscan.AppendUnescape(d.unescaped[level][:0], value)
		value, _ = validate(d.unescaped[level])
	}
	return value, value.Kind() == document.Object || value.Kind() == document.Array
}

// unwrapBare is like unwrap for a string that has lost its quotes, such as {\"a\":1}, which a pattern may have cut out.
func (d *decoder) unwrapBare(text []byte) (_ document.Value, ok bool) {
	if !bytes.Contains(text, []byte(`\"`)) {
		return nil, false
	}
	d.quoted = append(d.quoted[:0], '"')
	d.quoted = append(d.quoted, bytes.TrimSpace(text)...)
	d.quoted = append(d.quoted, '"')
	if !jsonscan.Valid(d.quoted) {
		return nil, false
	}
	return d.unwrap(d.quoted)
}

// clean returns a value as any destination takes it: in UTF-8, on one line, and with no name twice in an object.
func (d *decoder) clean(value document.Value) document.Value {
	if !utf8.Valid(value) {
		value = jsonscan.ReplaceInvalidUTF8(value)
	}
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 {
		d.compact.Reset()
		_ = json.Compact(&d.compact, value) // it is valid
		value = d.compact.Bytes()
	}
	return d.repeats.KeepLast(value)
}
