package document

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// Value is the text of one JSON value. Nil is a missing one.
type Value []byte

// Kind is the type of a value.
type Kind uint8

// The kinds.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

var kindByFirstByte = [256]Kind{
	'{': Object, '[': Array, '"': String, 'n': Null, 't': Bool, 'f': Bool, '-': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number, '5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Missing
	}
	return kindByFirstByte[v[0]]
}

// Text returns a string's content or another value's JSON text, which must not be written to. It returns nil for null
// and for a missing value. It allocates only for a string with an escape.
func (v Value) Text() []byte {
	switch kind := v.Kind(); {
	case kind == Missing, kind == Null:
		return nil
	case kind != String:
		return v
	case bytes.IndexByte(v, '\\') < 0:
		return v[1 : len(v)-1]
	}
	text, _ := jsonscan.AppendUnescape(make([]byte, 0, len(v)), v)
	return text
}
