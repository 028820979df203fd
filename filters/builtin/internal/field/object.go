package field

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// MaxFields bounds the fields that a parser makes of one event.
const MaxFields = 100_000

// ErrTooManyFields is the failure of an event that has more than [MaxFields].
var ErrTooManyFields = fmt.Errorf("the text has more than %d fields", MaxFields)

// maxKeptBytes bounds the shapes whose layouts an object remembers, and the output buffer that it keeps once released.
const maxKeptBytes = 1 << 18

// Object builds a JSON object. Members keep the order in which they were first added. A name that gets several values,
// or both a value and members, becomes an array of them all.
//
// The events of a log come in few shapes, so it works out the layout of each shape once, and then only fills in values.
type Object struct {
	shape  shape
	values []value
	out    []byte

	layouts    map[string]*layout // by shape
	shapeBytes int                // of the keys of layouts
}

type value struct {
	text []byte
	as   Type
}

var objects = sync.Pool{New: func() any { return new(Object) }}

// NewObject returns an empty object that, unlike the zero value, may know layouts from earlier batches. Use it for a whole
// batch, and then release it.
func NewObject() *Object { return objects.Get().(*Object) }

// Release gives the object back to its pool.
func (o *Object) Release() {
	if cap(o.out) > maxKeptBytes || cap(o.shape) > maxKeptBytes {
		return
	}
	clear(o.values[:cap(o.values)])
	o.Reset()
	objects.Put(o)
}

// Reset empties the object.
func (o *Object) Reset() {
	o.shape = o.shape[:0]
	o.values = o.values[:0]
}

// Add gives a value to the member that the names lead to. The text must stay as it is until the next Reset.
// A failure to convert it quotes the names, so only names from the config may get a type.
func (o *Object) Add(text []byte, as Type, names ...[]byte) {
	for _, name := range names {
		o.shape = binary.AppendUvarint(o.shape, uint64(len(name)+1))
		o.shape = append(o.shape, name...)
	}
	o.shape = append(o.shape, 0)
	o.values = append(o.values, value{text, as})
}

// JSON returns the object's text, which is valid until the next call.
func (o *Object) JSON() (document.Value, error) {
	if len(o.values) > MaxFields {
		return nil, ErrTooManyFields
	}
	l := o.layout()
	out := o.out[:0]
	copied := 0
	for _, gap := range l.gaps {
		out = append(out, l.text[copied:gap.offset]...)
		copied = gap.offset
		v := &o.values[gap.value]
		var ok bool
		out, ok = v.as.Append(out, v.text)
		if !ok {
			return nil, fmt.Errorf("the field %q is not a valid %s", o.shape.names()[gap.value], v.as)
		}
	}
	o.out = append(out, l.text[copied:]...)
	return o.out, nil
}

func (o *Object) layout() *layout {
	if known := o.layouts[string(o.shape)]; known != nil {
		return known
	}
	if o.layouts == nil || o.shapeBytes > maxKeptBytes {
		o.layouts = map[string]*layout{}
		o.shapeBytes = 0
	}
	l := newLayout(o.shape.names())
	o.layouts[string(o.shape)] = l
	o.shapeBytes += len(o.shape)
	return l
}

// shape is the name of each value of an object. Each part of a name follows its length plus one, as a varint, and a
// zero ends the name.
type shape []byte

func (s shape) names() (names []Name) {
	var parts Name // of all names
	first := 0
	for len(s) > 0 {
		length, size := binary.Uvarint(s)
		s = s[size:]
		if length == 0 {
			names = append(names, parts[first:])
			first = len(parts)
			continue
		}
		parts = append(parts, s[:length-1])
		s = s[length-1:]
	}
	return names
}
