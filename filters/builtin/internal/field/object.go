package field

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// MaxFields bounds the fields that a parser makes of one event.
const MaxFields = 100_000

// ErrTooManyFields is the failure of an event that has more than [MaxFields].
var ErrTooManyFields = fmt.Errorf("the text has more than %d fields", MaxFields)

// maxScannedMembers is the size above which a map of names is quicker than scanning.
const maxScannedMembers = 48

// maxKeptHashes keeps one huge event from making the map slow to clear for all that follow.
const maxKeptHashes = 1024

var hashSeed = maphash.MakeSeed()

// Object builds a JSON object from names that only the event tells. Members keep the order in which they were first
// added. A name that gets several values, or both a value and members, becomes an array of them all.
//
// It refers to the names and texts that it is given, until the next Reset. Call Reset before the first use too.
type Object struct {
	members []member // members[0] is the object itself
	values  []value  // values[0] stands for none
	byHash  map[uint64]int32
	out     []byte
}

type member struct {
	name                  []byte
	parent, next          int32
	first, last           int32 // of its own members
	firstValue, lastValue int32
}

type value struct {
	text []byte
	as   Type
	next int32
}

// Reset empties the object, and keeps its buffers.
func (o *Object) Reset() {
	o.members = append(o.members[:0], member{})
	o.values = append(o.values[:0], value{})
	if len(o.byHash) > maxKeptHashes {
		o.byHash = nil
	}
	clear(o.byHash)
}

// Add gives a value to the member that the names lead to. A failure to convert it quotes the names, so only those
// that the config has may get a type.
func (o *Object) Add(text []byte, as Type, names ...[]byte) {
	if o.overflows() {
		return
	}
	var at int32
	for _, name := range names {
		at = o.member(at, name)
	}
	added := int32(len(o.values))
	o.values = append(o.values, value{text: text, as: as})
	m := &o.members[at]
	if m.firstValue == 0 {
		m.firstValue = added
	} else {
		o.values[m.lastValue].next = added
	}
	m.lastValue = added
}

func (o *Object) overflows() bool { return max(len(o.members), len(o.values))-1 > MaxFields }

// member returns a parent's member of this name, which it adds if need be.
func (o *Object) member(parent int32, name []byte) int32 {
	if !utf8.Valid(name) { // or else two names could become the same only once they are written
		name = jsonscan.ReplaceInvalidUTF8(name)
	}
	if found := o.find(parent, name); found != 0 {
		return found
	}
	added := int32(len(o.members))
	o.members = append(o.members, member{name: name, parent: parent})
	p := &o.members[parent]
	if p.first == 0 {
		p.first = added
	} else {
		o.members[p.last].next = added
	}
	p.last = added
	return added
}

func (o *Object) find(parent int32, name []byte) int32 {
	if len(o.members) > maxScannedMembers {
		o.index()
		return o.byHash[o.hash(parent, name)]
	}
	at := o.members[parent].first
	for at != 0 && !bytes.Equal(o.members[at].name, name) {
		at = o.members[at].next
	}
	return at
}

// index puts the members that byHash lacks into it.
func (o *Object) index() {
	if o.byHash == nil {
		o.byHash = map[uint64]int32{}
	}
	for at := len(o.byHash) + 1; at < len(o.members); at++ {
		o.byHash[o.hash(o.members[at].parent, o.members[at].name)] = int32(at)
	}
}

// hash returns the key in byHash that a member has, or would get. No two members have the same.
func (o *Object) hash(parent int32, name []byte) uint64 {
	for hash := maphash.Bytes(hashSeed, name) + uint64(parent); ; hash++ {
		at := o.byHash[hash]
		if at == 0 || o.members[at].parent == parent && bytes.Equal(o.members[at].name, name) {
			return hash
		}
	}
}

// JSON returns the object's text, which is valid until the next call.
func (o *Object) JSON() (_ document.Value, err error) {
	if o.overflows() {
		return nil, ErrTooManyFields
	}
	o.out, err = o.appendMembers(o.out[:0], &o.members[0])
	return o.out, err
}

func (o *Object) appendMembers(out []byte, parent *member) (_ []byte, err error) {
	out = append(out, '{')
	for at := parent.first; at != 0 && err == nil; at = o.members[at].next {
		if at != parent.first {
			out = append(out, ',')
		}
		out = jsonscan.AppendQuote(out, o.members[at].name)
		out = append(out, ':')
		out, err = o.appendValues(out, &o.members[at])
	}
	return append(out, '}'), err
}

func (o *Object) appendValues(out []byte, m *member) (_ []byte, err error) {
	if m.firstValue == 0 {
		return o.appendMembers(out, m)
	}
	isArray := m.firstValue != m.lastValue || m.first != 0
	if isArray {
		out = append(out, '[')
	}
	for at := m.firstValue; at != 0; at = o.values[at].next {
		if at != m.firstValue {
			out = append(out, ',')
		}
		v := &o.values[at]
		var ok bool
		out, ok = v.as.Append(out, v.text)
		if !ok {
			return out, fmt.Errorf("the field %q is not a valid %s", o.path(m), v.as)
		}
	}
	if m.first != 0 {
		out, err = o.appendMembers(append(out, ','), m)
	}
	if isArray {
		out = append(out, ']')
	}
	return out, err
}

func (o *Object) path(m *member) string {
	if m.parent == 0 {
		return string(m.name)
	}
	return o.path(&o.members[m.parent]) + "." + string(m.name)
}
