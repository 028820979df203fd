package document

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// An edit copies what it is given. A value must be valid JSON, with no white space around it. If the batch has no room
// for it, the event fails.

// change returns the field's node, to be changed at once.
func (f Field) change() *node {
	n, revision := f.tree.change(f.at)
	f.event.SetDraft(revision)
	return n
}

func (f Field) store(text []byte) (_ span, ok bool) {
	start, ok := f.event.Store(text)
	return span{start, start + uint32(len(text))}, ok
}

// Replace gives the field another value. Handles on the fields that were within it become invalid.
func (f Field) Replace(value Value) {
	stored, ok := f.store(value)
	if !ok {
		return
	}
	n := f.change()
	n.value = stored
	n.first = 0
	n.indexed = false
	n.edited = false
}

// Delete takes a member or an element out of its object or array.
func (f Field) Delete() { f.change().removed = true }

// Rename gives an object's member another name, in its place. It does not look whether the name is taken.
func (f Field) Rename(name []byte) {
	t := f.tree
	t.scratch = appendLabel(t.scratch[:0], name)
	if stored, ok := f.store(t.scratch); ok {
		f.change().setName(stored, t.scratch)
	}
}

// setName takes a quoted name with its colon, which is stored at before.
func (n *node) setName(before span, text []byte) {
	n.before = before
	n.name = span{before.start + 1, before.end - 2}
	n.class = classOf(text[1 : len(text)-2])
	if bytes.IndexByte(text, '\\') >= 0 {
		n.class = escapedName
	}
}

// appendLabel appends a name in quotes, and a colon.
func appendLabel(dst, name []byte) []byte { return append(jsonscan.AppendQuote(dst, name), ':') }

// Add appends a member to an object, and returns it. It does not look whether the name is taken.
// Given an array, it appends an element and ignores the name.
func (f Field) Add(name []byte, value Value) Field {
	t := f.tree
	t.scratch = t.scratch[:0]
	if f.Kind() == Object {
		t.scratch = appendLabel(t.scratch, name)
	}
	return f.addAfter(f.lastMember(), t.scratch, value)
}

// lastMember returns the end of the list of members, removed or not, or 0.
func (f Field) lastMember() (last int32) {
	for at := f.firstMember(); at != 0; at = f.tree.nodes[at].next {
		last = at
	}
	return last
}

// addAfter takes what [appendLabel] makes, or nothing for an element of an array.
func (f Field) addAfter(last int32, label []byte, value Value) Field {
	var added node
	var ok bool
	if len(label) > 0 {
		added.before, ok = f.store(label)
		if !ok {
			return Field{}
		}
		added.setName(added.before, label)
	}
	added.value, ok = f.store(value)
	if !ok {
		return Field{}
	}
	added.indexed = len(value) == len("{}") // nothing so short has members
	return f.link(last, &added)
}

// link puts a copy of a node behind the last member.
func (f Field) link(last int32, added *node) Field {
	t := f.tree
	t.nodes = append(t.nodes, *added)
	at := int32(len(t.nodes) - 1)
	t.nodes[at].parent = f.at
	t.nodes[at].next = 0
	if last != 0 {
		f.other(last).change().next = at
		return f.other(at)
	}
	n := f.change()
	n.first = at
	n.edited = true
	return f.other(at)
}
