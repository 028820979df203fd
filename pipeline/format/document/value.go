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

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Missing
	}
	switch v[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	}
	return Number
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
