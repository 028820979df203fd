package program

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
)

func (f *jsonFormat) apply(e pipeline.Event, answer []byte, limit int64) (int64, error) {
	size := int64(len(answer))
	if size > limit {
		return size, nil
	}
	f.source = *bytes.NewBuffer(answer)
	f.decoder.Reset(&f.source)

	var reason []byte
	var err error
	if f.decoder.PeekKind() == '[' {
		e.Drop()
		err = f.each('[', "an array", func() error {
			if err := f.readEdit(); err != nil || reason != nil {
				return err
			}
			if reason = bytes.Clone(f.edit.reason); !f.edit.hasBody {
				f.edit.body, f.edit.hasBody = e.Body(), true
				size += int64(len(e.Body()))
			}
			if size += abi.EmitCost + f.edit.headerCost(e); size > limit {
				return abi.ErrEventOutput
			}
			f.applyEdit(e.Emit(nil))
			return nil
		})
	} else if err = f.readEdit(); err == nil {
		reason = f.edit.reason
		f.applyEdit(e)
	}
	if err == nil {
		if _, end := f.decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = errors.New("there is more after the first value; put several events in an array")
		}
	}

	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok { // its own text quotes the answer
		err = fmt.Errorf("bad JSON at byte %d; write one line of UTF-8, with no name twice in an object", syntax.ByteOffset)
	}
	if err != nil {
		return size, fmt.Errorf("malformed answer: %w", err)
	}
	if reason != nil {
		f.fail(e, abi.Reason(reason))
	}
	return size, nil
}

// readEdit reads an object into f.edit.
func (f *jsonFormat) readEdit() error {
	f.edit, f.strings = edit{headers: f.edit.headers[:0], channels: f.edit.channels[:0]}, f.strings[:0]
	return f.each('{', "an event, as an object", func() error {
		key, err := f.readString(plain, "a key")
		if err != nil {
			return err
		}
		if f.decoder.PeekKind() == 'n' && (string(key) == "error" || string(key) == "channels") {
			return f.decoder.SkipValue()
		}
		switch string(key) {
		case "body":
			err = f.readBody(plain)
		case "body_base64":
			err = f.readBody(encoded)
		case "headers":
			err = f.readHeaders(plain)
		case "headers_base64":
			err = f.readHeaders(encoded)
		case "channels":
			err = f.readChannels()
		case "error":
			f.edit.reason, err = f.readString(plain, `"error"`)
		default:
			err = fmt.Errorf("unknown key %s; an event has body, body_base64, headers, headers_base64, channels or error",
				pipeline.Private(fmt.Sprintf("%.40q", key)))
		}
		return err
	})
}

func (f *jsonFormat) readBody(s spelling) (err error) {
	if f.edit.hasBody {
		return errors.New(`an event has both "body" and "body_base64"; remove one`)
	}
	f.edit.hasBody = true
	if f.decoder.PeekKind() == 'n' {
		return f.decoder.SkipValue()
	}
	f.edit.body, err = f.readString(s, "a body")
	return err
}

func (f *jsonFormat) readHeaders(s spelling) error {
	f.edit.replaces[s] = true
	return f.each('{', "headers, as an object", func() (err error) {
		if len(f.edit.headers) == maxHeaders {
			return fmt.Errorf("an event has more than %d headers", pipeline.MaxHeaders)
		}
		var h header
		if h.name, err = f.readString(s, "a header's name"); err == nil {
			h.value, err = f.readString(s, "a header's value")
		}
		f.edit.headers = append(f.edit.headers, h)
		return err
	})
}

func (f *jsonFormat) readChannels() error {
	return f.each('[', "channels, as an array", func() error {
		if len(f.edit.channels) == pipeline.MaxChannels {
			return fmt.Errorf("an event has more than %d channels", pipeline.MaxChannels)
		}
		name, err := f.readString(plain, "a channel")
		f.edit.channels = append(f.edit.channels, name)
		return err
	})
}

// each calls read for each member of an object or array.
func (f *jsonFormat) each(open jsontext.Kind, what string, read func() error) error {
	if token, err := f.decoder.ReadToken(); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if token.Kind() != open {
		return fmt.Errorf("expected %s", what)
	}
	for next := f.decoder.PeekKind(); next != '}' && next != ']'; next = f.decoder.PeekKind() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := f.decoder.ReadToken()
	return err
}

// readString returns bytes that are not nil, and are valid until the next readEdit.
func (f *jsonFormat) readString(s spelling, what string) ([]byte, error) {
	quoted, err := f.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	start := len(f.strings)
	if f.strings, err = jsontext.AppendUnquote(f.strings, quoted); err != nil {
		return nil, fmt.Errorf("%s must be a string", what)
	}
	if text := f.strings[start:]; s == encoded {
		start = len(f.strings)
		if f.strings, err = base64.StdEncoding.AppendDecode(f.strings, text); err != nil {
			return nil, fmt.Errorf("%s must be in base64", what)
		}
	}
	if start == len(f.strings) {
		return []byte{}, nil
	}
	return f.strings[start:], nil
}
