package pattern

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// compileFast makes the program that a search starts with.
func compileFast(tree *parse.Tree) *program {
	c := newCompiler(tree)
	c.fast = true
	c.compileRoot()
	addGuards(c.program)
	return c.program
}

// compilePlain makes a program that takes one character at a time, and that has an opMemo wherever paths join.
func compilePlain(tree *parse.Tree) *program {
	c := newCompiler(tree)
	c.compileRoot()
	if !c.readsGroups {
		addMemos(c.program)
	}
	return c.program
}

// compiler builds a program from its end: each of its methods is given the instruction that comes next, and returns
// the first of those that it added.
type compiler struct {
	*program
	tree        *parse.Tree
	fast        bool
	classes     map[string]*class
	nodeClasses map[*parse.Node]*class

	// Where the compiler is.
	scope    scope
	backward bool // in a lookbehind, which is matched from right to left
	once     bool // outside all choices and repeats
}

func newCompiler(tree *parse.Tree) *compiler {
	readsGroups := tree.Root.Contains(func(n *parse.Node) bool { return n.Kind == parse.Backref || n.Kind == parse.Condition })
	return &compiler{
		program:     &program{slots: 2 * len(tree.Names), readsGroups: readsGroups, regular: !readsGroups},
		tree:        tree,
		classes:     map[string]*class{},
		nodeClasses: map[*parse.Node]*class{},
		once:        !readsGroups,
	}
}

func (c *compiler) compileRoot() {
	c.start = c.compile(c.tree.Root, c.add(inst{op: opMatch}))
}

func (c *compiler) add(in inst) *inst {
	in.id = len(c.insts)
	in.scope = c.scope
	in.once = c.once
	c.insts = append(c.insts, &in)
	return &in
}

func (c *compiler) newSlots(count int) int {
	c.slots += count
	return c.slots - count
}

// class prepares a node's set. Equal sets share one class.
func (c *compiler) class(n *parse.Node) *class {
	if c.nodeClasses[n] != nil {
		return c.nodeClasses[n]
	}
	var key []byte
	for _, r := range n.Set {
		key = binary.BigEndian.AppendUint64(key, uint64(r.Lo)<<32|uint64(r.Hi))
	}
	if c.classes[string(key)] == nil {
		c.classes[string(key)] = newClass(n.Set)
	}
	c.nodeClasses[n] = c.classes[string(key)]
	return c.nodeClasses[n]
}

func (c *compiler) compile(n *parse.Node, next *inst) *inst {
	switch n.Kind {
	case parse.Char:
		return c.char(n, next)
	case parse.Sequence:
		return c.sequence(n.Subs, next)
	case parse.Choice:
		return c.choice(c.branches(n.Subs, next)...)
	case parse.Repeat:
		return c.repeat(n, next)
	case parse.Capture:
		return c.capture(n, next)
	case parse.Atomic:
		return c.atomic(n, next)
	case parse.Look:
		return c.look(n, next)
	case parse.Assert:
		return c.add(inst{op: opAssert, place: n.Place, class: c.class(n), next: next, node: n})
	case parse.Backref:
		return c.add(inst{op: opBackref, groups: n.Groups, fold: n.Fold, backward: c.backward, next: next, node: n})
	}
	branches := c.branches(n.Subs, next)
	return c.add(inst{op: opIfGroup, groups: n.Groups, next: branches[0], alt: branches[1]})
}

func (c *compiler) char(n *parse.Node, next *inst) *inst {
	op := opChar
	if c.backward {
		op = opCharBack
	}
	return c.add(inst{op: op, class: c.class(n), next: next, node: n})
}

func (c *compiler) sequence(nodes []*parse.Node, next *inst) *inst {
	if c.backward {
		for _, n := range nodes {
			next = c.compile(n, next)
		}
		return next
	}
	for len(nodes) > 0 {
		first := len(nodes)
		for c.fast && first > 0 && isLiteral(nodes[first-1]) {
			first--
		}
		if first < len(nodes) {
			next = c.add(inst{op: opLiteral, literal: literalText(nodes[first:]), next: next})
		} else {
			first--
			next = c.compile(nodes[first], next)
		}
		nodes = nodes[:first]
	}
	return next
}

// isLiteral reports whether n matches one sequence of bytes only. U+FFFD also matches bytes that are not UTF-8.
func isLiteral(n *parse.Node) bool {
	if n.Kind != parse.Char || len(n.Set) != 1 {
		return false
	}
	r := n.Set[0]
	return r.Lo == r.Hi && r.Lo != utf8.RuneError && utf8.ValidRune(r.Lo)
}

func literalText(nodes []*parse.Node) string {
	var text []byte
	for _, n := range nodes {
		text = utf8.AppendRune(text, n.Set[0].Lo)
	}
	return string(text)
}

// optional marks what is compiled, until the result is called, as not passed exactly once.
func (c *compiler) optional() (end func()) {
	once := c.once
	c.once = false
	return func() { c.once = once }
}

func (c *compiler) branches(nodes []*parse.Node, next *inst) (branches []*inst) {
	defer c.optional()()
	for _, n := range nodes {
		branches = append(branches, c.compile(n, next))
	}
	return branches
}

func (c *compiler) choice(branches ...*inst) *inst {
	for len(branches) > maxBranches {
		last := len(branches) - maxBranches
		rest := c.choice(slices.Clone(branches[last:])...)
		branches = append(branches[:last], rest)
	}
	return c.add(inst{op: opChoice, branches: branches, viable: everyBranch[len(branches)]})
}

// everyBranch has, for each number of branches, the table that rules none out.
var everyBranch = func() (tables [maxBranches + 1]*branchTable) {
	for count := range tables {
		tables[count] = (*branchTable)(slices.Repeat([]uint16{1<<count - 1}, endOfText+1))
	}
	return tables
}()

func (c *compiler) capture(n *parse.Node, next *inst) *inst {
	opening := 2 * n.Groups[0]
	closing := opening + 1
	if c.backward {
		opening, closing = closing, opening
	}
	if c.readsGroups { // until the group closes, a reference to it means its earlier text
		pending := c.newSlots(1)
		next = c.add(inst{op: opCopy, slot: opening, source: pending, next: next})
		opening = pending
	}
	next = c.add(inst{op: opSave, slot: closing, next: next})
	next = c.compile(n.Subs[0], next)
	return c.add(inst{op: opSave, slot: opening, next: next})
}
