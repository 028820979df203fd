package expression

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// node is a compiled part of an expression.
type node struct {
	eval func(*Evaluator) value
	// test is set for a node that gives a boolean.
	test func(*Evaluator) bool
	// field is set for a node that is a fixed path in the body.
	field func(*Evaluator) document.Field
	// fixed is set for a node whose value is the same for every event.
	fixed *value
	// isText says that the node gives text or nil.
	isText bool
}

func constant(v value) node {
	return node{eval: func(*Evaluator) value { return v }, fixed: &v, isText: v.kind == textKind}
}

func condition(test func(*Evaluator) bool) node {
	return node{eval: func(ev *Evaluator) value { return boolValue(test(ev)) }, test: test}
}

// holds reports whether the node's value is neither false nor nil.
func (n *node) holds(ev *Evaluator) bool {
	if n.test != nil {
		return n.test(ev)
	}
	return n.shallow(ev).isTrue()
}

// shallow is like eval, but may leave out the members of a list or object, which an edit has made costly to get.
func (n *node) shallow(ev *Evaluator) value {
	if n.field == nil {
		return n.eval(ev)
	}
	field := n.field(ev)
	if k := field.Kind(); k == document.Object || k == document.Array {
		return value{kind: objectKind}
	}
	return ev.decode(field.Value())
}

// compiler turns the tree of one expression into nodes.
type compiler struct {
	source   []rune
	standIns map[int]string // what the source has where the tree has a name that stands in
	scope    []variable
	slots    int
	inputs   inputs
	obscures bool // see [Expression.Obscures]
	err      error
}

// variable is a name that let has defined, or the element that a predicate is looking at.
type variable struct {
	name string
	slot int
}

func (c *compiler) declare(name string) (slot int) {
	c.scope = append(c.scope, variable{name, c.slots})
	c.slots++
	return c.slots - 1
}

func (c *compiler) variable(name string) (_ node, found bool) {
	for _, v := range slices.Backward(c.scope) {
		if v.name == name {
			return node{eval: func(ev *Evaluator) value {
				ev.work += len(ev.variables[v.slot].text)
				return ev.variables[v.slot]
			}}, true
		}
	}
	return node{}, false
}

func (c *compiler) wholeCondition(tree ast.Node) node {
	n := c.compile(tree)
	if n.fixed != nil && n.fixed.kind != boolKind {
		return c.mistake(tree.Location().From, "this is %s, not a condition; write one, such as body.status >= 500", n.fixed.kind)
	}
	return n
}

func (c *compiler) compile(tree ast.Node) node {
	at := tree.Location().From
	switch t := tree.(type) {
	case *ast.NilNode:
		return constant(value{kind: nullKind})
	case *ast.BoolNode:
		return constant(boolValue(t.Value))
	case *ast.IntegerNode:
		return constant(integerValue(int64(t.Value)))
	case *ast.FloatNode:
		return constant(floatValue(t.Value))
	case *ast.StringNode:
		return constant(textValue([]byte(t.Value)))
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode:
		return c.access(tree)
	case *ast.PointerNode:
		if n, found := c.variable("#" + t.Name); found {
			return n
		}
	case *ast.SliceNode:
		return c.slice(t)
	case *ast.UnaryNode:
		return c.unary(t)
	case *ast.BinaryNode:
		return c.binary(t)
	case *ast.ConditionalNode:
		return c.conditional(t)
	case *ast.VariableDeclaratorNode:
		return c.let(t)
	case *ast.ArrayNode:
		return c.apply(at, (*Evaluator).list, c.compileAll(t.Nodes))
	case *ast.MapNode:
		return c.apply(at, (*Evaluator).object, c.pairs(t))
	case *ast.BuiltinNode:
		if loop, ok := loops[t.Name]; ok {
			return c.loop(loop, t)
		}
		return c.call(at, t.Name, t.Arguments)
	case *ast.CallNode:
		if name, ok := t.Callee.(*ast.IdentifierNode); ok {
			return c.call(at, name.Value, t.Arguments)
		}
		return c.mistake(at, "values have no methods; call a function, as in lower(body.app) or formatTime(now(), `yyyy`)")
	case *ast.SequenceNode:
		return c.mistake(at, "only let is followed by a semicolon; join conditions with && or ||")
	}
	return c.mistake(at, "expressions in Sluice do not have this")
}

func (c *compiler) compileAll(trees []ast.Node) (nodes []node) {
	for _, tree := range trees {
		nodes = append(nodes, c.compile(tree))
	}
	return nodes
}

func (c *compiler) pairs(object *ast.MapNode) (nodes []node) {
	for _, tree := range object.Pairs {
		pair := tree.(*ast.PairNode)
		nodes = append(nodes, c.compile(pair.Key), c.compile(pair.Value))
	}
	return nodes
}

// apply returns a node that gives the values of operands to a function, which may change the slice but not keep it.
func (c *compiler) apply(at int, function func(*Evaluator, []value) value, operands []node) node {
	return c.fold(at, node{eval: func(ev *Evaluator) value {
		base := len(ev.stack)
		for i := range operands {
			operand := operands[i].eval(ev)
			ev.stack = append(ev.stack, operand)
		}
		result := function(ev, ev.stack[base:])
		ev.stack = ev.stack[:base]
		return result
	}}, operands...)
}

// fold evaluates a node now if its operands are fixed, so that a failure is a mistake in the config.
func (c *compiler) fold(at int, n node, operands ...node) node {
	if c.err != nil || slices.ContainsFunc(operands, func(operand node) bool { return operand.fixed == nil }) {
		return n
	}
	var ev Evaluator
	v := n.eval(&ev)
	if ev.err != nil {
		return c.mistake(at, "%v", ev.err)
	}
	if len(v.text) > MaxLength {
		return n
	}
	v.text = bytes.Clone(v.text)
	return constant(v)
}

func (c *compiler) conditional(t *ast.ConditionalNode) node {
	test := c.compile(t.Cond)
	if t.Exp1 == t.Cond { // a ?: b
		return firstOf(test, c.compile(t.Exp2), value.isTrue)
	}
	then := c.compile(t.Exp1)
	otherwise := c.compile(t.Exp2)
	return node{isText: then.isText && otherwise.isText, eval: func(ev *Evaluator) value {
		if test.holds(ev) {
			return then.eval(ev)
		}
		return otherwise.eval(ev)
	}}
}

func (c *compiler) let(t *ast.VariableDeclaratorNode) node {
	if slices.Contains(roots, t.Name) {
		return c.mistake(t.Location().From, "%q is taken; choose another name", t.Name)
	}
	definition := c.compile(t.Value)
	slot := c.declare(t.Name)
	rest := c.compile(t.Expr)
	c.scope = c.scope[:len(c.scope)-1]
	return node{eval: func(ev *Evaluator) value {
		ev.variables[slot] = definition.eval(ev)
		return rest.eval(ev)
	}}
}

var hyphenated = regexp.MustCompile(`\.[\w-]+-$`)

func (c *compiler) unknownName(at int, name string) node {
	if hyphenated.MatchString(string(c.source[:at])) {
		return c.mistake(at, "a name with a hyphen goes in brackets, as in headers[`content-type`]")
	}
	known := slices.Concat(roots, []string{"true", "false", "nil"})
	for _, v := range c.scope {
		known = append(known, v.name)
	}
	if best := closest(name, known); best != "" {
		return c.mistake(at, "unknown name %q; did you mean %q, or the field %q?", name, best, "body."+name)
	}
	if strings.HasPrefix(name, "$") {
		return c.mistake(at, "unknown name %q; write a field as body.name, and a header as headers.name", name)
	}
	return c.mistake(at, "unknown name %q; did you mean the field %q or the header %q? A text goes in quotes",
		name, "body."+name, "headers."+name)
}
