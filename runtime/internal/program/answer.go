package program

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/runtime/internal/abi"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

func (p *jsonProtocol) apply(e pipeline.Event, answer []byte, limit int64) (int64, error) {
	size := int64(len(answer))
	if size > limit {
		return size, nil
	}
	p.answer = answer
	added, err := p.applyAnswer(e, limit-size)
	if err != nil {
		err = fmt.Errorf("malformed answer: %w", err)
	}
	return size + added, err
}

// applyAnswer returns how much output the answer counts as besides its own bytes. It gives up once that is past limit.
func (p *jsonProtocol) applyAnswer(e pipeline.Event, limit int64) (added int64, err error) {
	start := jsonscan.SkipSpace(p.answer, 0)
	if err := p.checkSyntax(start); err != nil {
		return 0, err
	}
	var reason []byte
	if p.answer[start] == '[' {
		reason, added, err = p.split(e, start, limit)
	} else {
		reason, err = p.change(e, start)
	}
	if err == nil && reason != nil {
		p.fail(e, abi.Reason(reason))
	}
	return added, err
}

// checkSyntax makes sure that the answer is one value, which begins at start.
func (p *jsonProtocol) checkSyntax(start int) error {
	if start == len(p.answer) {
		return errors.New("expected an event, as an object")
	}
	end, err := jsonscan.SkipValue(p.answer, start, jsonscan.MaxDepth)
	if err != nil {
		return badJSON(end)
	}
	if offset, found := p.repeats.Find(p.answer[:end]); found {
		return badJSON(offset)
	}
	if jsonscan.SkipSpace(p.answer, end) < len(p.answer) {
		return errors.New("there is more after the first value; put several events in an array")
	}
	return nil
}

func badJSON(offset int) error {
	return fmt.Errorf("bad JSON at byte %d; write one line of UTF-8, with no name twice in an object", offset)
}

// change applies the object at start to e. It returns the reason that the object gives for failing e, or nil.
func (p *jsonProtocol) change(e pipeline.Event, start int) (reason []byte, err error) {
	if err := p.readEdit(start); err != nil {
		return nil, err
	}
	p.applyEdit(e)
	return p.edit.reason, nil
}

// split replaces e with an event for each object of the array at start. It returns the first reason that one of them
// gives for failing e, or nil.
func (p *jsonProtocol) split(e pipeline.Event, start int, limit int64) (reason []byte, added int64, err error) {
	e.Drop()
	edits := jsonscan.Open(p.answer, start, jsonscan.MaxDepth)
	for edits.Next() {
		if err := p.readEdit(edits.ValueSpan.Start); err != nil {
			return nil, added, err
		}
		if reason != nil {
			continue
		}
		reason = bytes.Clone(p.edit.reason)
		if !p.edit.hasBody {
			p.edit.body = e.Body()
			p.edit.hasBody = true
			added += int64(len(e.Body()))
		}
		added += step.EmitCost + p.edit.headerCost(e)
		if added > limit {
			return nil, added, step.ErrOutput
		}
		p.applyEdit(e.Emit(nil))
	}
	return reason, added, nil
}

// readEdit reads the object at start into p.edit.
func (p *jsonProtocol) readEdit(start int) error {
	p.edit = edit{headers: p.edit.headers[:0], channels: p.edit.channels[:0]}
	p.strings = p.strings[:0]
	return p.each(start, '{', "an event, as an object", p.readMember)
}

func (p *jsonProtocol) readMember(name, value jsonscan.Span) error {
	key, err := p.readString(name, asText, "a key")
	if err != nil {
		return err
	}
	if p.isNull(value) && (string(key) == "error" || string(key) == "channels") {
		return nil
	}
	switch string(key) {
	case "body":
		return p.readBody(value, asText)
	case "body_base64":
		return p.readBody(value, asBase64)
	case "headers":
		return p.readHeaders(value, asText)
	case "headers_base64":
		return p.readHeaders(value, asBase64)
	case "channels":
		return p.readChannels(value)
	case "error":
		p.edit.reason, err = p.readString(value, asText, `"error"`)
		return err
	}
	return fmt.Errorf("unknown key %s; an event has body, body_base64, headers, headers_base64, channels or error",
		pipeline.Private(fmt.Sprintf("%.40q", key)))
}

func (p *jsonProtocol) readBody(value jsonscan.Span, encoding stringEncoding) (err error) {
	if p.edit.hasBody {
		return errors.New(`an event has both "body" and "body_base64"; remove one`)
	}
	p.edit.hasBody = true
	if !p.isNull(value) {
		p.edit.body, err = p.readString(value, encoding, "a body")
	}
	return err
}

func (p *jsonProtocol) readHeaders(object jsonscan.Span, encoding stringEncoding) error {
	p.edit.replaces[encoding] = true
	return p.each(object.Start, '{', "headers, as an object", func(name, value jsonscan.Span) (err error) {
		if len(p.edit.headers) == maxHeaders {
			return fmt.Errorf("an event has more than %d headers", pipeline.MaxHeaders)
		}
		var h header
		if h.name, err = p.readString(name, encoding, "a header's name"); err != nil {
			return err
		}
		h.value, err = p.readString(value, encoding, "a header's value")
		p.edit.headers = append(p.edit.headers, h)
		return err
	})
}

func (p *jsonProtocol) readChannels(array jsonscan.Span) error {
	return p.each(array.Start, '[', "channels, as an array", func(_, value jsonscan.Span) error {
		if len(p.edit.channels) == pipeline.MaxChannels {
			return fmt.Errorf("an event has more than %d channels", pipeline.MaxChannels)
		}
		name, err := p.readString(value, asText, "a channel")
		p.edit.channels = append(p.edit.channels, name)
		return err
	})
}

// each calls read for each member of the object or array at start, which must begin with this bracket.
func (p *jsonProtocol) each(start int, bracket byte, what string, read func(name, value jsonscan.Span) error) error {
	if p.answer[start] != bracket {
		return fmt.Errorf("expected %s", what)
	}
	members := jsonscan.Open(p.answer, start, jsonscan.MaxDepth)
	for members.Next() {
		if err := read(members.NameSpan, members.ValueSpan); err != nil {
			return err
		}
	}
	return nil
}

func (p *jsonProtocol) isNull(value jsonscan.Span) bool { return p.answer[value.Start] == 'n' }

// readString returns bytes that are not nil, and are valid until the next readEdit.
func (p *jsonProtocol) readString(quoted jsonscan.Span, encoding stringEncoding, what string) (_ []byte, err error) {
	if p.answer[quoted.Start] != '"' {
		return nil, fmt.Errorf("%s must be a string", what)
	}
	start := len(p.strings)
	var exact bool
	p.strings, exact = jsonscan.AppendUnquote(p.strings, p.answer[quoted.Start:quoted.End])
	if !exact {
		return nil, badJSON(quoted.Start)
	}
	if encoding == asBase64 {
		text := p.strings[start:]
		start = len(p.strings)
		if p.strings, err = base64.StdEncoding.AppendDecode(p.strings, text); err != nil {
			return nil, fmt.Errorf("%s must be in base64", what)
		}
	}
	if start == len(p.strings) {
		return []byte{}, nil
	}
	return p.strings[start:], nil
}
