package reduce

import (
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// tree is a JSON value that is being built. Unlike a document's index, it finds a member at once, so that merging
// many small objects into a large one takes linear time.
type tree struct {
	// text is the value, until it is opened as an object.
	text    document.Value
	names   []string // in the order they came
	members map[string]*tree
}

func (t *tree) isObject() bool { return t.members != nil || t.text.Kind() == document.Object }

// open makes the tree an object with members. Any other value is lost.
func (t *tree) open() {
	if t.members != nil {
		return
	}
	text := t.text
	*t = tree{members: map[string]*tree{}}
	if text.Kind() == document.Object {
		t.eachMember(text, func(member *tree, value document.Value) { member.text = value })
	}
}

// member returns a member of an open tree, and adds it if it is new.
func (t *tree) member(name string) *tree {
	if t.members[name] == nil {
		t.members[name] = new(tree)
		t.names = append(t.names, name)
	}
	return t.members[name]
}

// eachMember pairs each member of an object with the open tree's member of that name.
func (t *tree) eachMember(object document.Value, visit func(member *tree, value document.Value)) {
	members := jsonscan.Open(object, 0, jsonscan.MaxDepth)
	for members.Next() {
		name := document.Value(members.Name()).Text()
		visit(t.member(string(name)), members.Value())
	}
}

// set replaces whatever is at a path, or in its way.
func (t *tree) set(path []string, value document.Value) {
	for _, name := range path {
		t.open()
		t = t.member(name)
	}
	*t = tree{text: value}
}

// merge lets a later value win, unless it is null. Two objects are merged member by member.
func (t *tree) merge(value document.Value, depth int) {
	switch {
	case t.isObject() && value.Kind() == document.Object && depth < document.MaxPathDepth:
		t.open()
		t.eachMember(value, func(member *tree, value document.Value) { member.merge(value, depth+1) })
	case value.Kind() != document.Null || t.text == nil && t.members == nil:
		*t = tree{text: value}
	}
}

func (t *tree) appendTo(dst []byte) []byte {
	if t.members == nil {
		return append(dst, t.text...)
	}
	dst = append(dst, '{')
	for i, name := range t.names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = jsonscan.AppendQuote(dst, []byte(name))
		dst = append(dst, ':')
		dst = t.members[name].appendTo(dst)
	}
	return append(dst, '}')
}
