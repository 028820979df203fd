package sluice

import (
	"math"
	"reflect"
	"strconv"
	"unsafe"
)

// Get returns the field of the body at a path, such as user.id, tags[0] or ["log.level"], or nil if it is missing.
//
// The host parses and prints the body, and what no edit touches stays as it is, byte for byte. If the body is not
// JSON, or a path or a value is not valid, the host fails the event and ignores the rest of what Process does.
// That goes for Set, SetJSON and Remove too.
func (e *Event) Get(path string) JSON {
	return e.scratch.read(func(into *byte, room uint32) int32 { return hostField(path, into, room) })
}

// Set sets a field of the body, and makes the objects on the way to it. The value is a string, a []byte of text, a
// number, a bool, a [JSON], or nil for null. Any other type panics.
func (e *Event) Set(path string, value any) {
	e.reply.setField(0, path, value)
	e.bodyIsStale = true
}

// SetJSON sets a field of the body to the value that text spells.
func (e *Event) SetJSON(path string, text []byte) {
	e.reply.put(opSetField, path, text)
	e.bodyIsStale = true
}

// Remove removes a field of the body, if it is there.
func (e *Event) Remove(path string) {
	e.reply.put(opRemoveField, path, nil)
	e.bodyIsStale = true
}

// IsJSON reports whether the body is valid JSON. It never fails the event.
func (e *Event) IsJSON() bool { return hostIsJSON() }

// setField takes 0 or aimAtEmitted as its aim.
func (r *reply) setField(aim opcode, path string, value any) {
	var room [32]byte // on the stack, and enough for any number
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		text := v.String()
		r.put(opSetFieldText|aim, path, unsafe.Slice(unsafe.StringData(text), len(text)))
	case v.Kind() == reflect.Slice && v.Type() == reflect.TypeFor[JSON]():
		r.put(opSetField|aim, path, v.Bytes())
	case v.Kind() == reflect.Slice && v.Type() == reflect.TypeFor[[]byte]():
		r.put(opSetFieldText|aim, path, v.Bytes())
	default:
		r.put(opSetField|aim, path, appendScalar(room[:0], v))
	}
}

func appendScalar(dst []byte, v reflect.Value) []byte {
	switch {
	case v.Kind() == reflect.Bool:
		return strconv.AppendBool(dst, v.Bool())
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10)
	case v.CanFloat():
		return appendFloat(dst, v.Float(), v.Type().Bits())
	case !v.IsValid():
		return append(dst, "null"...)
	}
	panic("sluice: Set takes no " + v.Type().String() + "; encode the value, and pass it to SetJSON")
}

// appendFloat uses an exponent only for what is very small or large, as encoding/json does.
func appendFloat(dst []byte, number float64, bits int) []byte {
	if size := math.Abs(number); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, number, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, number, 'f', -1, bits)
}
