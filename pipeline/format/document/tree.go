package document

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// MaxMembers bounds the members of an object or array that a filter looks into. An event with more fails.
const MaxMembers = 1_000_000

// These keep one huge batch from pinning its index for good.
const (
	maxKeptNodes = 1 << 19
	maxKeptTexts = 16 << 20
)

// tree holds the documents of one batch. All of their text, old and new, lies in the batch's bytes.
// It implements [flat.Drafts].
type tree struct {
	nodes     []node // nodes[0] stands for none
	revisions []revision
	scratch   []byte
	texts     []byte // what was returned to filters, and lies nowhere in the batch
	printer   printer
}

// span is a range of the batch's bytes.
type span struct{ start, end uint32 }

func (s span) of(data []byte) []byte { return data[s.start:s.end:s.end] }

// node is a member of an object, an element of an array, or the root of a document.
type node struct {
	// before is the white space, name and colon ahead of the value, and after the white space behind it.
	before, value, after span
	name                 span // within before, less its quotes

	parent, next int32
	first        int32 // of its own members, once it is indexed

	class   nameClass
	indexed bool
	removed bool
	edited  bool // something within it differs from value
}

// revision is a document as it was after one change to one node. It keeps what undoes that change.
type revision struct {
	first    uint32 // the document's first revision, which changed nothing
	previous uint32 // in a first revision, the document's latest
	changed  int32  // in a first revision, the root
	old      node
}

func newTree() *tree { return &tree{nodes: make([]node, 1, 1024)} }

// Reset implements [flat.Drafts].
func (t *tree) Reset() {
	if cap(t.nodes) > maxKeptNodes || cap(t.revisions) > maxKeptNodes || cap(t.texts) > maxKeptTexts {
		*t = *newTree()
	}
	t.nodes = t.nodes[:1]
	t.revisions = t.revisions[:0]
	t.texts = t.texts[:0]
}

// Memory implements [flat.Drafts].
func (t *tree) Memory() int {
	return len(t.nodes)*int(unsafe.Sizeof(node{})) + len(t.revisions)*int(unsafe.Sizeof(revision{})) + len(t.texts)
}

// keep returns a copy of text that lasts until the next Reset.
func (t *tree) keep(text []byte) []byte {
	start := len(t.texts)
	t.texts = append(t.texts, text...)
	return slices.Clip(t.texts[start:])
}

// parse checks the body that lies at offset in data, and whose value starts at its byte start. It indexes the members
// of an object in the same pass.
func (t *tree) parse(data []byte, offset, start, length uint32) (root int32, ok bool) {
	data = data[:offset+length]
	root = int32(len(t.nodes))
	t.nodes = append(t.nodes, node{before: span{offset, offset + start}, value: span{offset + start, offset + length}})

	var end int
	err := errTooManyMembers
	if data[offset+start] == '{' {
		end, err = t.index(data, root)
	}
	if err == errTooManyMembers { //nolint:errorlint // It is never wrapped.
		end, err = jsonscan.SkipValue(data, int(offset+start), jsonscan.MaxDepth)
	}
	if err != nil || jsonscan.SkipSpace(data, end) < len(data) {
		t.nodes = t.nodes[:root]
		return 0, false
	}
	t.nodes[root].value.end = uint32(end)
	t.nodes[root].after = span{uint32(end), uint32(len(data))}
	return root, true
}

// index makes a node for each member of an object or array, and returns where that ends.
func (t *tree) index(data []byte, parent int32) (end int, err error) {
	first := len(t.nodes)
	start := t.nodes[parent].value.start
	hasEscapes := bytes.IndexByte(t.nodes[parent].value.of(data), '\\') >= 0
	members := jsonscan.Open(data, int(start), jsonscan.MaxDepth)
	for members.Next() {
		if len(t.nodes)-first == MaxMembers {
			t.nodes = t.nodes[:first]
			return 0, errTooManyMembers
		}
		t.nodes = append(t.nodes, node{})
		n := &t.nodes[len(t.nodes)-1]
		n.parent = parent
		n.next = int32(len(t.nodes))
		n.value = span{uint32(members.ValueSpan.Start), uint32(members.ValueSpan.End)}
		n.before = span{start + 1, n.value.start} // past the bracket or comma
		start = uint32(jsonscan.SkipSpace(data, members.ValueSpan.End))
		n.after = span{n.value.end, start}
		if name := members.NameSpan; name.End > name.Start {
			n.name = span{uint32(name.Start + 1), uint32(name.End - 1)}
			n.class = classOf(n.name.of(data))
			if hasEscapes && bytes.IndexByte(n.name.of(data), '\\') >= 0 {
				n.class = escapedName
			}
		}
	}
	if len(t.nodes) > first {
		t.nodes[len(t.nodes)-1].next = 0
		t.nodes[parent].first = int32(first)
	}
	t.nodes[parent].indexed = true
	return members.End()
}

// firstRevision returns the revision of a document that has just been parsed.
func (t *tree) firstRevision(root int32) uint32 {
	number := uint32(len(t.revisions))
	t.revisions = append(t.revisions, revision{first: number, previous: number, changed: root})
	t.nodes[root].next = int32(number) // a root has no next member
	return number
}

// rewind undoes a document's changes after a revision, and returns its root.
func (t *tree) rewind(to uint32) (root int32) {
	first := &t.revisions[t.revisions[to].first]
	for first.previous != to {
		latest := &t.revisions[first.previous]
		t.nodes[latest.changed] = latest.old
		first.previous = latest.previous
	}
	return first.changed
}

// change returns a node to be changed, and the revision that this makes. It marks the nodes above as edited.
func (t *tree) change(at int32) (*node, uint32) {
	root := at
	for t.nodes[root].parent != 0 {
		root = t.nodes[root].parent
	}
	first := uint32(t.nodes[root].next)
	for above := t.nodes[at].parent; above != 0 && !t.nodes[above].edited; above = t.nodes[above].parent {
		t.save(first, above)
		t.nodes[above].edited = true
	}
	t.save(first, at)
	return &t.nodes[at], t.revisions[first].previous
}

func (t *tree) save(first uint32, at int32) {
	t.revisions = append(t.revisions, revision{})
	r := &t.revisions[len(t.revisions)-1] // filling it in place saves a copy
	r.first = first
	r.previous = t.revisions[first].previous
	r.changed = at
	r.old = t.nodes[at]
	t.revisions[first].previous = uint32(len(t.revisions) - 1)
}
