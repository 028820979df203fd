package document

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/pipeline/internal/flat"
)

var errTooManyMembers = fmt.Errorf("an object or array has more than %d members", MaxMembers)

// Field is a handle on a member of an object, an element of an array, or a whole document.
// The zero value is a missing field, which can be read but not edited.
type Field struct {
	event flat.Event
	tree  *tree
	at    int32
}

func (f Field) node() *node { return &f.tree.nodes[f.at] }

func (f Field) other(at int32) Field { return Field{f.event, f.tree, at} }

// Exists reports whether the field is there. One whose value is null is.
func (f Field) Exists() bool { return f.at != 0 }

// Kind returns the type of the field's value, without printing it.
func (f Field) Kind() Kind {
	if !f.Exists() {
		return Missing
	}
	return kindByFirstByte[f.event.Data()[f.node().value.start]]
}

// Value returns the field's JSON text, or nil if it is missing. It is valid until the filter returns, and later
// edits leave it intact.
func (f Field) Value() Value {
	if !f.Exists() {
		return nil
	}
	if n := f.node(); !n.edited {
		return n.value.of(f.event.Data())
	}
	t := f.tree
	p := t.newPrinter(f.event.Data())
	p.value(f.node())
	return t.keep(p.finish())
}

// Around returns the text of the whole body before the field's value, and after it. Both are valid until the filter returns.
func (f Field) Around() (before, after []byte) {
	const hole = "\x00" // JSON has no such byte
	draft, _ := f.event.Draft()
	f.Replace(Value(hole))
	withHole, _ := f.event.Draft()
	t := f.tree
	text := t.keep(t.Print(f.event.Data(), withHole))
	t.rewind(draft)
	f.event.SetDraft(draft)
	before, after, _ = bytes.Cut(text, []byte(hole))
	return before, after
}

// Text is like [Value.Text], but keeps the content of a string with an escape in a buffer of the batch. The text is valid
// until the filter returns.
func (f Field) Text() []byte {
	value := f.Value()
	if value.Kind() != String || bytes.IndexByte(value, '\\') < 0 {
		return value.Text()
	}
	t := f.tree
	start := len(t.texts)
	t.texts, _ = jsonscan.AppendUnescape(t.texts, value)
	return slices.Clip(t.texts[start:])
}

// Quote returns text as a JSON string, for an edit of the field's document. It is valid until the filter returns.
func (f Field) Quote(text []byte) Value {
	t := f.tree
	start := len(t.texts)
	t.texts = jsonscan.AppendQuote(t.texts, text)
	return slices.Clip(t.texts[start:])
}

// Name returns the name of an object's member, which must not be written to. It is empty for other fields.
func (f Field) Name() []byte {
	n := f.node()
	if n.class != escapedName {
		return n.name.of(f.event.Data())
	}
	name, _ := jsonscan.AppendUnescape(nil, span{n.name.start - 1, n.name.end + 1}.of(f.event.Data()))
	return name
}

// firstMember indexes an object or array if need be. It returns 0 for any other value.
func (f Field) firstMember() int32 {
	if f.Exists() && f.node().indexed {
		return f.node().first
	}
	if kind := f.Kind(); kind != Object && kind != Array {
		return 0
	}
	if _, err := f.tree.index(f.event.Data(), f.at); err != nil {
		f.event.Fail(err.Error())
	}
	return f.node().first
}

// Members yields the members of an object, or the elements of an array, in order. They may be edited and removed
// meanwhile. A name that is there twice comes twice.
func (f Field) Members() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for at := f.firstMember(); at != 0; at = f.tree.nodes[at].next {
			if !f.tree.nodes[at].removed && !yield(f.other(at)) {
				return
			}
		}
	}
}

// element returns an array's element i, and how many it has passed on the way.
func (f Field) element(i int) (_ Field, passed int) {
	for element := range f.Members() {
		if passed == i {
			return element, passed
		}
		passed++
	}
	return Field{}, passed
}
