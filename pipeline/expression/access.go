package expression

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// roots are the names that every expression knows.
var roots = []string{"body", "text", "headers"}

// access compiles a name or another operand, with the members and elements that follow it.
func (c *compiler) access(tree ast.Node) node {
	base, keys := c.unchain(tree)
	identifier, ok := base.(*ast.IdentifierNode)
	if !ok {
		return c.members(c.compile(base), keys)
	}
	at := identifier.Location().From
	if original, ok := c.standIns[at]; ok {
		return c.stoodIn(at, original, keys)
	}
	switch name := identifier.Value; name {
	case "body":
		return c.field(keys)
	case "headers":
		return c.header(keys)
	case "text":
		return c.members(c.text(), keys)
	case "null":
		return constant(value{kind: nullKind})
	default:
		if n, found := c.variable(name); found {
			return c.members(n, keys)
		}
		return c.unknownName(at, name)
	}
}

// unchain takes a.b[c] apart, into a and the keys "b" and c.
func (c *compiler) unchain(tree ast.Node) (base ast.Node, keys []node) {
	switch t := tree.(type) {
	case *ast.ChainNode:
		return c.unchain(t.Node)
	case *ast.MemberNode:
		base, keys = c.unchain(t.Node)
		name, isName := t.Property.(*ast.StringNode)
		if isName && c.source[name.Location().From] == '@' {
			name.Value = "@" + name.Value[1:]
		}
		return base, append(keys, c.compile(t.Property))
	}
	return tree, nil
}

// stoodIn compiles an operand that the parser could not read.
func (c *compiler) stoodIn(at int, original string, keys []node) node {
	if number, ok := parseNumber([]byte(original)); ok {
		return constant(number)
	}
	names := strings.Split(original[1:len(original)-1], "][")
	if names[0] == "@metadata" {
		return c.mistake(at, "%v", errMetadata)
	}
	if _, found := c.variable(names[0]); found {
		return c.mistake(at, "this could be a field or a list; write %q or %q", "body."+names[0], "[("+names[0]+")]")
	}
	var path []node
	for _, name := range names {
		key := textValue([]byte(name))
		if index, err := strconv.ParseInt(name, 10, 64); err == nil && index < 0 {
			key = integerValue(index)
		}
		path = append(path, constant(key))
	}
	return c.field(append(path, keys...))
}

// fixedNames returns the leading keys that a [document.Path] can hold.
func fixedNames(keys []node) (names []string) {
	for _, key := range keys {
		if key.fixed == nil || key.fixed.negative || key.fixed.kind != textKind && key.fixed.kind != integerKind {
			break
		}
		names = append(names, string(key.fixed.appendText(nil)))
	}
	return names
}

func (c *compiler) field(keys []node) node {
	names := fixedNames(keys)
	c.inputs.paths = append(c.inputs.paths, names)
	path := document.PathOf(names...)
	dotted := strings.Join(names, ".")
	find := func(ev *Evaluator) document.Field {
		found := ev.document().Find(path)
		if ev.FindsDotted && len(names) > 1 && !found.Exists() {
			return findDotted(ev.document(), dotted)
		}
		return found
	}
	return c.members(node{
		field: find,
		eval:  func(ev *Evaluator) value { return ev.decode(find(ev).Value()) },
	}, keys[len(names):])
}

// findDotted follows a path in which each dot may be nesting, or part of a name.
func findDotted(f document.Field, path string) document.Field {
	if f.Kind() != document.Object {
		return document.Field{}
	}
	for i := range len(path) {
		if path[i] != '.' {
			continue
		}
		if found := findDotted(f.Member(path[:i]), path[i+1:]); found.Exists() {
			return found
		}
	}
	return f.Member(path)
}

func (c *compiler) text() node {
	c.inputs.paths = append(c.inputs.paths, nil)
	return node{isText: true, eval: func(ev *Evaluator) value { return ev.optionalText(ev.event.Body()) }}
}

// textOperand compiles an operand that is meant as text. There, body stands for text, since it may not be JSON.
func (c *compiler) textOperand(tree ast.Node) node {
	if name, ok := tree.(*ast.IdentifierNode); ok && name.Value == "body" {
		return c.text()
	}
	return c.compile(tree)
}

func (ev *Evaluator) optionalText(text []byte) value {
	if text == nil {
		return value{}
	}
	ev.work += len(text)
	return textValue(text)
}

// header reads headers.a.b as the header "a.b", since headers do not nest.
func (c *compiler) header(keys []node) node {
	count := slices.IndexFunc(keys, func(key node) bool { return key.fixed == nil || key.fixed.kind != textKind })
	if count < 0 {
		count = len(keys)
	}
	if count == 0 {
		c.inputs.allHeaders = true
		return c.members(node{eval: (*Evaluator).allHeaders}, keys)
	}
	name := strings.Join(fixedNames(keys[:count]), ".")
	c.inputs.headers = append(c.inputs.headers, name)
	return c.members(node{eval: func(ev *Evaluator) value { return ev.optionalText(ev.event.Header(name)) }}, keys[count:])
}

func (ev *Evaluator) allHeaders() value {
	base := len(ev.stack)
	for name, text := range ev.event.Headers() {
		ev.stack = append(ev.stack, textValue(name), textValue(text))
	}
	return ev.popObject(base)
}

func (c *compiler) members(n node, keys []node) node {
	for _, key := range keys {
		whole := n.eval
		n = node{eval: func(ev *Evaluator) value { return ev.member(whole(ev), key.eval(ev)) }}
	}
	return n
}

// member returns a member of an object or an element of a list, or else nil. A negative index counts from the end.
func (ev *Evaluator) member(whole, key value) value {
	if key.isNil() {
		return value{}
	}
	var found document.Value
	if whole.kind == objectKind {
		sought := string(ev.textOf(key))
		for name, json := range whole.members() {
			if string(ev.unquote(name).text) == sought {
				found = json
			}
		}
	}
	if index, ok := key.asNumber(); ok && whole.kind == listKind && index.kind == integerKind {
		found = whole.element(index.int64())
	}
	return ev.decode(found)
}

func (v value) element(index int64) document.Value {
	if index < 0 {
		index += int64(v.count())
	}
	for _, json := range v.members() {
		if index == 0 {
			return json
		}
		index--
	}
	return nil
}
