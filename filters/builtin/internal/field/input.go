// Package field gives built-in interceptors the keys that say which part of an event they read, and where they put
// what they make of it.
package field

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// Input is embedded in an interceptor, and gives it the keys from_header and from_field. With neither, it reads
// the whole body.
type Input struct {
	document.Shared
	FromHeader string `toml:"from_header"`
	FromField  string `toml:"from_field"`

	path    document.Path
	missing error
	// header is what grok calls the header that it makes in place of the field.
	header string
	// These say why there is no text, with the fix.
	inHeader, inText, required error
}

var firstElement = document.PathOf("0")

var errNoBody = errors.New("the event has no body")

// Prepare checks the keys, and comes before Read.
func (in *Input) Prepare() (err error) {
	switch {
	case in.FromHeader != "" && in.FromField != "":
		return pipeline.KeyErrorf("from_field", "from_header is set too; keep one of the two")
	case in.FromField != "":
		in.missing = missingField(in.FromField)
		if in.path, err = ParsePath(in.FromField); err != nil {
			return &pipeline.KeyError{Key: "from_field", Err: err}
		}
		in.header = strings.Join(in.path.Names(), ".")
		in.inHeader = fmt.Errorf(`%w, but a header has that name; set from_header in place of from_field, `+
			`or set output = "json" on the grok that captures it`, in.missing)
		in.inText = fmt.Errorf(`%w, so it has no field %q; parse it first, as grok does with output = "json", `+
			`or set from_header to read a header`, document.ErrNotJSON, in.FromField)
	case in.FromHeader != "":
		in.missing = fmt.Errorf("the event has no header %q", in.FromHeader)
	default:
		in.missing = errNoBody
	}
	in.required = fmt.Errorf("%w; to let such an event go on, set required = false", in.missing)
	return nil
}

// WholeBody reports whether neither key is set.
func (in *Input) WholeBody() bool { return in.FromHeader == "" && in.FromField == "" }

// Read returns the text to work on, or why the event has none.
func (in *Input) Read(e pipeline.Event) (text []byte, err error) {
	switch {
	case in.FromHeader != "":
		text = e.Header(in.FromHeader)
	case in.FromField != "":
		root, err := in.documentOf(e)
		if err != nil {
			return nil, err
		}
		text = root.Find(in.path).Text()
	default:
		text = e.Body()
	}
	if text == nil {
		return nil, in.missing
	}
	return text, nil
}

// ReadIfPresent is like Read, but returns nil and no error if a JSON body lacks the field, or the event the header.
func (in *Input) ReadIfPresent(e pipeline.Event) (text []byte, err error) {
	text, err = in.Read(e)
	if in.lacks(err) {
		return nil, nil
	}
	return text, err
}

func (in *Input) lacks(err error) bool {
	return err == in.missing && !in.WholeBody() //nolint:errorlint // an error that wraps it has another cause
}

// documentOf returns the JSON body in which to look for the field.
func (in *Input) documentOf(e pipeline.Event) (document.Field, error) {
	root, err := document.Of(e)
	switch {
	case err == nil:
		return root, nil
	case e.Header(in.header) != nil:
		return root, in.inHeader
	case bytes.HasPrefix(e.Body(), []byte("{")): // broken JSON, and not text that has yet to be parsed
		return root, err
	}
	return root, in.inText
}

// ReadOptional is like Read, for a value that events often lack, such as the referrer in an access log. It returns the
// text without spaces and quotes around it, and of an array the first element. A value that is missing or "-" is empty.
func (in *Input) ReadOptional(e pipeline.Event) (text []byte, err error) {
	switch {
	case in.FromHeader != "":
		text = e.Header(in.FromHeader)
	case in.FromField != "":
		root, err := in.documentOf(e)
		if err != nil {
			return nil, err
		}
		found := root.Find(in.path)
		if found.Kind() == document.Array {
			found = found.Find(firstElement)
		}
		if found.Kind() != document.Object {
			text = found.Text()
		}
	default:
		text = e.Body()
	}
	text = bytes.Trim(text, " \t\r\n\"")
	if string(text) == "-" {
		return nil, nil
	}
	return text, nil
}
