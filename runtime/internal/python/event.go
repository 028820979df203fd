package python

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

// editCost is charged for each edit, beyond its bytes.
const editCost = 12

// An eventHandler is a [handler] whose first argument has named an event.
type eventHandler func(g *guest, e pipeline.Event, r *request) error

func reading(handle eventHandler) handler {
	return func(g *guest, r *request) error {
		index := r.integer() - g.handles.first
		if index < 0 || index >= int64(len(g.handles.events)) || index == 0 && g.steps.Kind() != step.Event {
			return errStale
		}
		return handle(g, g.handles.events[index], r)
	}
}

func editing(handle eventHandler) handler {
	return reading(func(g *guest, e pipeline.Event, r *request) error {
		g.steps.Charge(editCost)
		if err := g.steps.Err(); err != nil {
			return err
		}
		return cmp.Or(handle(g, e, r), g.steps.Err())
	})
}

func (g *guest) body(e pipeline.Event, _ *request) error {
	g.answer.text(g.steps.Body(e))
	return nil
}

func (g *guest) bytes(e pipeline.Event, _ *request) error {
	g.answer.bytes(g.steps.Body(e))
	return nil
}

func (g *guest) hasBody(e pipeline.Event, _ *request) error {
	g.answer.bool(g.steps.Body(e) != nil)
	return nil
}

func (g *guest) setBody(e pipeline.Event, r *request) error {
	body := r.value()
	if r.err == nil {
		g.steps.Charge(len(body))
		e.SetBody(body)
	}
	return nil
}

func (*guest) removeBody(e pipeline.Event, _ *request) error {
	e.SetBody(nil)
	return nil
}

func (g *guest) header(e pipeline.Event, r *request) error {
	g.answer.optionalText(e.Header(string(r.text())))
	return nil
}

func (g *guest) headers(e pipeline.Event, _ *request) error {
	g.answer.tag(tagDict)
	for name, value := range e.Headers() {
		g.answer.text(name)
		g.answer.text(value)
	}
	g.answer.tag(tagDictEnd)
	return nil
}

func (g *guest) setHeader(e pipeline.Event, r *request) error {
	name := r.text()
	value := r.value()
	if r.err == nil {
		g.steps.Charge(len(name) + len(value))
		e.SetHeader(string(name), value)
	}
	return nil
}

func (*guest) removeHeader(e pipeline.Event, r *request) error {
	name := r.text()
	if r.err == nil {
		e.RemoveHeader(string(name))
	}
	return nil
}

func (*guest) route(e pipeline.Event, r *request) error {
	channel := r.text()
	if r.err == nil {
		e.Route(string(channel))
	}
	return nil
}

func (*guest) drop(e pipeline.Event, _ *request) error {
	e.Drop()
	return nil
}

func (g *guest) isJSON(e pipeline.Event, _ *request) error {
	g.answer.bool(g.steps.IsJSON(e))
	return nil
}

// get answers with a field's value, with Ellipsis if it is missing, or with bytes of JSON for the script to parse.
func (g *guest) get(e pipeline.Event, r *request) error {
	value, err := g.steps.Field(e, r.text())
	switch value.Kind() {
	case document.Missing:
		g.answer.tag(tagEllipsis)
	case document.Null:
	case document.Bool:
		g.answer.bool(value[0] == 't')
	case document.String:
		g.answer.text(value.Text())
	case document.Number:
		g.answer.number(value)
	default:
		g.answer.bytes(value)
	}
	return err
}

// number leaves to the script's parser what does not fit in 64 bits.
func (a *answer) number(text []byte) {
	if !bytes.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			a.integer(n)
			return
		}
	} else if f, err := strconv.ParseFloat(string(text), 64); err == nil {
		a.float(f)
		return
	}
	a.bytes(text)
}

func (g *guest) getJSON(e pipeline.Event, r *request) error {
	value, err := g.steps.Field(e, r.text())
	g.answer.optionalText(value)
	return err
}

var null = []byte("null")

func (g *guest) set(e pipeline.Event, r *request) error {
	path := r.text()
	if r.isNone() {
		return g.steps.SetField(e, path, null)
	}
	isText := r.isText()
	value := r.value()
	switch {
	case r.err != nil:
		return r.err
	case isText && utf8.Valid(value):
		return g.steps.SetFieldText(e, path, value)
	case isText:
		value = quoteBytes(value)
	}
	return g.steps.SetField(e, path, value)
}

// quoteBytes makes a JSON string in which the bytes that are not UTF-8 stay as they are.
func quoteBytes(text []byte) []byte {
	quoted := []byte{'"'}
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case b < ' ':
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return append(quoted, '"')
}

func (g *guest) setJSON(e pipeline.Event, r *request) error {
	path := r.text()
	value := r.text()
	if r.err != nil {
		return r.err
	}
	return g.steps.SetField(e, path, value)
}

func (g *guest) remove(e pipeline.Event, r *request) error {
	path := r.text()
	if r.err != nil {
		return r.err
	}
	return g.steps.RemoveField(e, path)
}
