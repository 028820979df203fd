package expression

import (
	"bytes"
	"iter"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

type kind uint8

const (
	missingKind kind = iota
	nullKind
	boolKind
	integerKind
	floatKind
	textKind
	listKind
	objectKind
	timeKind
	durationKind
)

// String names the kind for a message.
func (k kind) String() string {
	return [...]string{"nil", "nil", "a boolean", "a number", "a number", "text", "a list", "an object", "a time", "a duration"}[k]
}

// value is what an expression, or a part of one, gives. The zero value is nil.
type value struct {
	kind     kind
	negative bool  // of an integer
	nanos    int32 // of a time
	// bits is a boolean, an integer's magnitude, a float, a time's Unix seconds or a duration's nanoseconds.
	bits uint64
	// text is a text's content, or the JSON of a list or object. A number that was read from JSON keeps its spelling here.
	text []byte
}

func boolValue(b bool) value {
	if b {
		return value{kind: boolKind, bits: 1}
	}
	return value{kind: boolKind}
}

func textValue(text []byte) value { return value{kind: textKind, text: text} }

func timeValue(t time.Time) value {
	return value{kind: timeKind, bits: uint64(t.Unix()), nanos: int32(t.Nanosecond())}
}

func durationValue(d time.Duration) value { return value{kind: durationKind, bits: uint64(d)} }

func (v value) isNil() bool { return v.kind <= nullKind }

func (v value) isNumber() bool { return v.kind == integerKind || v.kind == floatKind }

func (v value) isTrue() bool { return !v.isNil() && (v.kind != boolKind || v.bits != 0) }

// isBlank reports whether v is nil, or a text that logs write for no value.
func (v value) isBlank() bool {
	return v.isNil() || v.kind == textKind && (len(v.text) == 0 || string(v.text) == "-")
}

func (v value) time() time.Time { return time.Unix(int64(v.bits), int64(v.nanos)).UTC() }

func (v value) duration() time.Duration { return time.Duration(v.bits) }

// decode returns the value of valid JSON text.
func (ev *Evaluator) decode(json document.Value) value {
	ev.work += len(json)
	switch json.Kind() {
	case document.Missing:
		return value{}
	case document.Null:
		return value{kind: nullKind}
	case document.Bool:
		return boolValue(json[0] == 't')
	case document.Number:
		number, _ := parseNumber(json)
		number.text = json
		return number
	case document.Array:
		return value{kind: listKind, text: json}
	case document.Object:
		return value{kind: objectKind, text: json}
	default:
		return ev.unquote(json)
	}
}

func (ev *Evaluator) unquote(quoted []byte) value {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return textValue(quoted[1 : len(quoted)-1])
	}
	start := len(ev.buffer)
	ev.buffer, _ = jsonscan.AppendUnescape(ev.buffer, quoted)
	return ev.made(textKind, start)
}

// members yields the quoted name and the JSON of each member of an object. The elements of a list have no name.
func (v value) members() iter.Seq2[[]byte, document.Value] {
	return func(yield func([]byte, document.Value) bool) {
		members := jsonscan.Open(v.text, 0, jsonscan.MaxDepth)
		for members.Next() {
			if !yield(members.Name(), members.Value()) {
				return
			}
		}
	}
}

// count returns the number of members of a list or object.
func (v value) count() (n int) {
	for range v.members() {
		n++
	}
	return n
}

func (v value) appendJSON(dst []byte) []byte {
	switch v.kind {
	case textKind:
		return jsonscan.AppendQuote(dst, v.text)
	case timeKind:
		return append(v.appendText(append(dst, '"')), '"')
	default:
		return v.appendText(dst)
	}
}

func (v value) appendText(dst []byte) []byte {
	switch {
	case v.kind == textKind, v.text != nil:
		return append(dst, v.text...)
	case v.isNil():
		return append(dst, "null"...)
	case v.kind == boolKind:
		return strconv.AppendBool(dst, v.bits != 0)
	case v.kind == timeKind:
		return datetime.AppendISO8601(dst, v.time())
	case v.kind == durationKind:
		return floatValue(v.duration().Seconds()).appendNumber(dst)
	}
	start := len(dst)
	dst = v.appendNumber(dst)
	if v.kind == floatKind && !bytes.ContainsAny(dst[start:], ".e") { // or a store would take the field for an integer
		dst = append(dst, ".0"...)
	}
	return dst
}

// list returns a list of values.
func (ev *Evaluator) list(elements []value) value { return ev.container(listKind, "[,,]", elements) }

// container writes values as JSON. marks holds the opening bracket, the two separators that take turns, and the closing one.
func (ev *Evaluator) container(k kind, marks string, parts []value) value {
	start := len(ev.buffer)
	ev.buffer = append(ev.buffer, marks[0])
	for i, part := range parts {
		if !ev.hasRoom(len(part.text)) {
			return value{}
		}
		if i > 0 {
			ev.buffer = append(ev.buffer, marks[2-i%2])
		}
		ev.buffer = part.appendJSON(ev.buffer)
	}
	ev.buffer = append(ev.buffer, marks[3])
	return ev.made(k, start)
}

// popList takes the values from base on off the stack, and returns them as a list.
func (ev *Evaluator) popList(base int) value {
	list := ev.list(ev.stack[base:])
	ev.stack = ev.stack[:base]
	return list
}

// object returns an object of names and values, which take turns in pairs.
func (ev *Evaluator) object(pairs []value) value {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].isNil() {
			return value{}
		}
		pairs[i] = textValue(ev.textOf(pairs[i]))
	}
	return ev.container(objectKind, "{:,}", pairs)
}

// popObject is like popList, for names and values.
func (ev *Evaluator) popObject(base int) value {
	object := ev.object(ev.stack[base:])
	ev.stack = ev.stack[:base]
	return object
}
