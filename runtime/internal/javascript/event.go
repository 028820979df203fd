package javascript

import (
	"bytes"
	"errors"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/step"
)

const (
	maxNameBytes = 1<<16 - 1
	// editCost is charged for each edit, beyond its bytes.
	editCost = 12
)

var (
	errNoEvent  = errors.New("an event can be used only until the function that got it returns")
	errLongName = errors.New("a name must be no longer than 65,535 bytes")
)

// An eventNative works on an event. Its first argument says which: true is the latest emitted event, and false is the
// step's own.
type eventNative func(e pipeline.Event, args quickjs.Args) (quickjs.Value, error)

func (g *guest) onEvent(native eventNative) quickjs.Native {
	return func(args quickjs.Args) (quickjs.Value, error) {
		switch {
		case g.steps.Err() != nil: // a script that catches this still cannot write more
			return quickjs.Undefined, g.steps.Err()
		case args[0] == quickjs.True && g.hasEmitted:
			return native(g.emitted, args)
		case args[0] == quickjs.False && g.steps.Kind() == step.Event:
			return native(g.steps.Event(), args)
		}
		return quickjs.Undefined, errNoEvent
	}
}

func (g *guest) eventNatives() natives {
	return natives{
		"body": g.onEvent(g.body), "bytes": g.onEvent(g.bodyBytes), "hasBody": g.onEvent(g.hasBody), "contains": g.onEvent(g.contains),
		"header": g.onEvent(g.header), "headers": g.onEvent(g.headers),
		"setBody": g.onEvent(g.setBody), "removeBody": g.onEvent(g.removeBody), "drop": g.onEvent(g.drop),
		"setHeader": g.onEvent(g.setHeader), "removeHeader": g.onEvent(g.removeHeader), "route": g.onEvent(g.route),
		"fail": g.fail, "emit": g.emit,
	}
}

// body keeps its string, so that a script may read it in a loop. It is never asked for that of an emitted event.
func (g *guest) body(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	if g.bodyText == quickjs.Undefined {
		g.bodyText = g.vm.NewString(g.steps.Body(e))
	}
	return g.vm.Keep(g.bodyText), nil
}

func (g *guest) forgetBody() {
	g.vm.Release(g.bodyText)
	g.bodyText = quickjs.Undefined
}

func (g *guest) bodyBytes(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewBytes(g.steps.Body(e)), nil
}

func (g *guest) hasBody(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	return quickjs.Bool(g.steps.Body(e) != nil), nil
}

func (g *guest) contains(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	return quickjs.Bool(bytes.Contains(g.steps.Body(e), g.vm.Bytes(args[1]))), nil
}

func (g *guest) header(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	return g.optional(e.Header(borrow(g.vm.Bytes(args[1])))), nil
}

// headers returns names and values in turn.
func (g *guest) headers(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	var items []quickjs.Value
	for name, value := range e.Headers() {
		items = append(items, g.vm.NewString(name), g.vm.NewString(value))
	}
	return g.vm.NewArray(items...), nil
}

func (g *guest) setBody(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	body := g.vm.Bytes(args[1])
	g.charge(len(body))
	e.SetBody(body)
	g.forgetBody()
	return quickjs.Undefined, nil
}

func (g *guest) removeBody(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	g.charge(0)
	e.SetBody(nil)
	g.forgetBody()
	return quickjs.Undefined, nil
}

func (g *guest) drop(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	e.Drop()
	return quickjs.Undefined, nil
}

func (g *guest) setHeader(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	value := g.vm.Bytes(args[2])
	name, err := g.name(args[1])
	if err == nil {
		g.charge(len(value))
		e.SetHeader(name, value)
	}
	return quickjs.Undefined, err
}

func (g *guest) removeHeader(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	name, err := g.name(args[1])
	if err == nil {
		e.RemoveHeader(name)
	}
	return quickjs.Undefined, err
}

func (g *guest) route(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	channel, err := g.name(args[1])
	if err == nil {
		e.Route(channel)
	}
	return quickjs.Undefined, err
}

func (g *guest) fail(args quickjs.Args) (quickjs.Value, error) {
	if g.steps.Kind() == step.Done {
		return quickjs.Undefined, errNoEvent
	}
	g.steps.Fail(g.reason(args[0]))
	return quickjs.Undefined, nil
}

func (g *guest) emit(args quickjs.Args) (quickjs.Value, error) {
	if g.steps.Kind() == step.Done {
		return quickjs.Undefined, errNoEvent
	}
	if limit := g.steps.Err(); limit != nil {
		return quickjs.Undefined, limit
	}
	g.emitted = g.steps.Emit(g.vm.Bytes(args[0]))
	g.hasEmitted = true
	return quickjs.Undefined, nil
}

// name charges for the name of a header or a channel, and returns it for use within the native.
func (g *guest) name(v quickjs.Value) (string, error) {
	name := g.vm.Bytes(v)
	if len(name) > maxNameBytes {
		return "", errLongName
	}
	g.charge(len(name))
	return borrow(name), nil
}

func (g *guest) charge(bytes int) { g.steps.Charge(editCost + bytes) }

// borrow makes a string for a method of an event, which copies the names that it keeps.
func borrow(name []byte) string { return unsafe.String(unsafe.SliceData(name), len(name)) }
