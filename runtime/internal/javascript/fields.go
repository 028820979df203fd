package javascript

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
)

func (g *guest) fieldNatives() natives {
	return natives{
		"get": g.onEvent(g.get), "set": g.onEvent(g.set), "setJSON": g.onEvent(g.setJSON),
		"remove": g.onEvent(g.remove), "isJSON": g.onEvent(g.isJSON),
	}
}

// unusual is the result of a function that has done nothing, because the value is not a simple one. It is no value of
// JavaScript's.
const unusual = quickjs.Uninitialized

// get returns a field's value. If that takes parsing, it returns an array that holds the field's JSON text.
func (g *guest) get(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	if simple, err := g.getSimple(e, args); simple != unusual {
		return simple, err
	}
	value, err := g.steps.Field(e, g.vm.Bytes(args[1]))
	return g.vm.NewArray(g.vm.NewString(value)), err
}

func (g *guest) getSimple(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	value, err := g.steps.Field(e, g.vm.Bytes(args[1]))
	switch value.Kind() {
	case document.Missing:
		return quickjs.Undefined, err
	case document.Null:
		return quickjs.Null, nil
	case document.Bool:
		return quickjs.Bool(value[0] == 't'), nil
	case document.String:
		return g.vm.NewString(g.unquote(value)), nil
	case document.Number:
		if number, ok := shortNumber(value); ok {
			return number, nil
		}
	default:
	}
	return unusual, nil
}

// shortNumber returns a JSON number, if it is sure to lose nothing as a JavaScript number.
func shortNumber(text []byte) (_ quickjs.Value, ok bool) {
	if len(text) > exactDigits {
		return quickjs.Undefined, false
	}
	if text[0] != '-' && bytes.IndexFunc(text, isNotDigit) < 0 {
		n, _ := strconv.ParseInt(borrow(text), 10, 64) // it is short enough
		return quickjs.Int(n), true
	}
	f, err := strconv.ParseFloat(borrow(text), 64)
	return quickjs.Float(f), err == nil && !bytes.ContainsAny(text, "eE")
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// unquote returns the content of a valid JSON string, for use within the native.
func (g *guest) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	g.buffer, _ = jsonscan.AppendUnescape(g.buffer[:0], quoted)
	return g.buffer
}

// set sets a field to a string of valid UTF-8, a small integer, a boolean or null. For any other value it only returns false.
func (g *guest) set(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	result, err := g.setSimple(e, args)
	return quickjs.Bool(result != unusual), err
}

func (g *guest) setSimple(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	g.forgetBody()
	path := g.vm.Bytes(args[1])
	value := args[2]
	n, isInt := value.SmallInt()
	var err error
	switch {
	case value.IsString():
		text := g.vm.Bytes(value)
		if !utf8.Valid(text) { // SetFieldText would replace its bytes
			return unusual, nil
		}
		err = g.steps.SetFieldText(e, path, text)
	case isInt:
		g.buffer = strconv.AppendInt(g.buffer[:0], int64(n), 10)
		err = g.steps.SetField(e, path, g.buffer)
	case value == quickjs.True, value == quickjs.False:
		g.buffer = strconv.AppendBool(g.buffer[:0], value == quickjs.True)
		err = g.steps.SetField(e, path, g.buffer)
	case value == quickjs.Null:
		err = g.steps.SetField(e, path, []byte("null"))
	default:
		return unusual, nil
	}
	return quickjs.Undefined, err
}

func (g *guest) setJSON(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	g.forgetBody()
	return quickjs.Undefined, g.steps.SetField(e, g.vm.Bytes(args[1]), g.vm.Bytes(args[2]))
}

func (g *guest) remove(e pipeline.Event, args quickjs.Args) (quickjs.Value, error) {
	g.forgetBody()
	return quickjs.Undefined, g.steps.RemoveField(e, g.vm.Bytes(args[1]))
}

func (g *guest) isJSON(e pipeline.Event, _ quickjs.Args) (quickjs.Value, error) {
	return quickjs.Bool(g.steps.IsJSON(e)), nil
}
