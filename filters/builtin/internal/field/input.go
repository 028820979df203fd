// Package field gives built-in interceptors the keys that say which part of an event they read, and where they put
// what they make of it.
package field

import (
	"bytes"
	"errors"
	"fmt"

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
}

var firstElement = document.PathOf("0")

var errNoBody = errors.New("the event has no body")

// Prepare checks the keys, and comes before Read.
func (in *Input) Prepare() (err error) {
	switch {
	case in.FromHeader != "" && in.FromField != "":
		return pipeline.KeyErrorf("from_field", "from_header is set too; keep one of the two")
	case in.FromField != "":
		in.missing = fmt.Errorf("the body has no field %q", in.FromField)
		if in.path, err = document.ParsePath(in.FromField); err != nil {
			return &pipeline.KeyError{Key: "from_field", Err: err}
		}
	case in.FromHeader != "":
		in.missing = fmt.Errorf("the event has no header %q", in.FromHeader)
	default:
		in.missing = errNoBody
	}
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
		root, err := document.Of(e)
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

// ReadOptional is like Read, for a value that events often lack, such as the referrer in an access log. It returns the
// text without spaces and quotes around it, and of an array the first element. A value that is missing or "-" is empty.
func (in *Input) ReadOptional(e pipeline.Event) (text []byte, err error) {
	switch {
	case in.FromHeader != "":
		text = e.Header(in.FromHeader)
	case in.FromField != "":
		root, err := document.Of(e)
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
