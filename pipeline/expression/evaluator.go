package expression

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// The limits of one evaluation.
const (
	// maxMemory bounds the texts and lists that it makes, and so its result.
	maxMemory = 64 << 20
	// maxWork bounds the bytes that it reads while it loops over lists.
	maxWork = 256 << 20
)

// maxKeptBuffer keeps one huge event from pinning memory for good.
const maxKeptBuffer = 1 << 20

// Evaluator evaluates any expressions, on one goroutine. The zero value is ready, and is worth keeping from one event
// to the next. What it returns must not be written to, and is valid until its next call.
//
// An expression that names a field uses the batch's shared document, so see [document.Shared].
// An error is the event's fault. It quotes neither the event nor the expression.
type Evaluator struct {
	// Lenient makes the fields of broken JSON nil, as those of plain text are. Otherwise reading one is a failure, since
	// the answer may decide whether data is hidden.
	Lenient bool
	// FindsDotted lets body.a.b find the member "a.b" too, as the steps that hide data do. It is for their conditions.
	FindsDotted bool

	event  pipeline.Event
	root   document.Field
	parsed bool

	buffer    []byte  // the texts and lists that this evaluation has made
	stack     []value // arguments
	variables []value
	work      int
	err       error
}

// Test reports whether a condition holds, which is whether its value is neither false nor nil.
func (ev *Evaluator) Test(x *Expression, e pipeline.Event) (bool, error) {
	ev.begin(x, e)
	holds := x.root.holds(ev)
	return holds && ev.err == nil, ev.err
}

// JSON returns a value as JSON text. An expression that is only a path gives the field's own bytes.
// The result is nil for what is missing, and "null" for the literal nil and for a field that is null.
func (ev *Evaluator) JSON(x *Expression, e pipeline.Event) (document.Value, error) {
	ev.begin(x, e)
	if x.root.field != nil {
		field := x.root.field(ev)
		return field.Value(), ev.err
	}
	v := x.root.eval(ev)
	if v.kind == missingKind || ev.err != nil {
		return nil, ev.err
	}
	start := len(ev.buffer)
	ev.buffer = v.appendJSON(ev.buffer)
	return ev.since(start), nil
}

// Text returns a text's content, a time in RFC 3339, or another value's JSON text. It returns nil for nil.
// An empty text is not nil.
func (ev *Evaluator) Text(x *Expression, e pipeline.Event) ([]byte, error) {
	ev.begin(x, e)
	v := x.root.eval(ev)
	if v.isNil() || ev.err != nil {
		return nil, ev.err
	}
	if text := ev.textOf(v); text != nil {
		return text, nil
	}
	return []byte{}, nil
}

func (ev *Evaluator) begin(x *Expression, e pipeline.Event) {
	ev.event = e
	ev.parsed = false
	ev.work = 0
	ev.err = nil
	ev.buffer = ev.buffer[:0]
	if cap(ev.buffer) > maxKeptBuffer {
		ev.buffer = nil
	}
	if len(ev.variables) < x.variables {
		ev.variables = make([]value, x.variables)
	}
}

// document returns the body, which is a missing field if it is not JSON.
func (ev *Evaluator) document() document.Field {
	if ev.parsed {
		return ev.root
	}
	ev.parsed = true
	ev.root, _ = document.Of(ev.event)
	if !ev.root.Exists() && !ev.Lenient && ev.err == nil {
		ev.err = document.Breakage(ev.event.Body())
	}
	return ev.root
}

// fail notes the first failure, and returns nil, which passes through the rest of the expression.
func (ev *Evaluator) fail(format string, args ...any) value {
	if ev.err == nil {
		ev.err = fmt.Errorf(format, args...)
	}
	return value{}
}

// hasRoom reports whether the evaluation may make n more bytes, and fails it if not.
func (ev *Evaluator) hasRoom(n int) bool {
	if len(ev.buffer)+n > maxMemory {
		ev.fail("the expression makes more than %d MiB of values", maxMemory>>20)
	}
	return ev.err == nil
}

// since returns what was added to the buffer from start on.
func (ev *Evaluator) since(start int) []byte { return slices.Clip(ev.buffer[start:]) }

// made returns what was added to the buffer from start on, as a value.
func (ev *Evaluator) made(k kind, start int) value {
	if !ev.hasRoom(0) {
		return value{}
	}
	return value{kind: k, text: ev.since(start)}
}

// textOf returns any value but nil as text.
func (ev *Evaluator) textOf(v value) []byte {
	if v.kind == textKind || v.text != nil {
		return v.text
	}
	start := len(ev.buffer)
	ev.buffer = v.appendText(ev.buffer)
	return ev.since(start)
}
