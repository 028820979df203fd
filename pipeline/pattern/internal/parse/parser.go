package parse

import (
	"fmt"
	"slices"
)

const (
	maxExprBytes = 1 << 20
	maxDepth     = 1000
)

// Ruby reads the syntax of Ruby, which is that of the libraries Onigmo and Joni. Its error is an *Error.
func Ruby(expr string, dotAll bool) (*Tree, error) {
	return read(parser{expr: expr, ruby: true, flags: flags{dotAll: dotAll, lines: true}})
}

// parser reads Ruby's syntax, or else RE2's with its extensions.
type parser struct {
	expr  string
	ruby  bool
	pos   int
	depth int
	flags flags
	err   *Error

	names    []string // of the groups so far
	allNames []string // of all groups, once they are known
}

// flags are the options that (?imx) and the like can change.
type flags struct {
	fold      bool // letter case does not matter
	dotAll    bool // . matches a line feed
	lines     bool // ^ and $ match at every line
	spaced    bool // white space and comments are left out
	ungreedy  bool // repeats are lazy unless marked
	namedOnly bool // a plain (...) captures nothing
	scripts   rune // Ruby's option a makes \b and [:alpha:] ASCII, and u gives \w, \d and \s all scripts
}

// read parses more than once, since the meaning of (...) and of \1 depends on the groups that come later.
func read(start parser) (*Tree, error) {
	if len(start.expr) > maxExprBytes {
		return nil, &Error{Piece: start.expr, Problem: fmt.Sprintf("the pattern is over %d MiB", maxExprBytes>>20), Fix: "split it into several"}
	}
	_, names, _ := start.parse()
	if start.ruby && slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		start.flags.namedOnly = true
		_, names, _ = start.parse()
	}
	start.allNames = names
	root, _, err := start.parse()
	if err != nil {
		return nil, err
	}
	return &Tree{Root: root, Names: names}, nil
}

// parse works on a copy of the parser.
func (p parser) parse() (root *Node, names []string, err *Error) {
	p.names = []string{""}
	root = p.alternatives()
	if p.skip(")") {
		p.fail(p.pos-1, "unexpected )", escapeHint)
	}
	return root, p.names, p.err
}

// alternatives reads up to a ) or the end.
func (p *parser) alternatives() *Node {
	branches := []*Node{p.branch()}
	for p.skip("|") {
		branches = append(branches, p.branch())
	}
	return choice(branches...)
}

// branch reads up to a |, a ) or the end.
func (p *parser) branch() *Node {
	var pieces []*Node
	for {
		p.skipIgnored()
		if p.atEnd() || p.at("|") || p.at(")") {
			return sequence(pieces...)
		}
		if !p.ruby && p.skip(`\Q`) {
			pieces = append(pieces, p.quoted()...)
		} else {
			pieces = append(pieces, p.atom())
		}
		if last := len(pieces) - 1; last >= 0 {
			pieces[last] = p.repeats(pieces[last])
		}
	}
}

// quoted reads literal characters up to \E.
func (p *parser) quoted() (chars []*Node) {
	for !p.atEnd() && !p.skip(`\E`) {
		start := p.pos
		chars = append(chars, p.literal(start, p.next()))
	}
	return chars
}

// atom reads a piece that a repeat can follow.
func (p *parser) atom() *Node {
	start := p.pos
	if _, _, found := p.repeatCounts(); found {
		p.fail(start, "nothing to repeat", escapeHint)
	}
	r := p.next()
	switch {
	case r == '(':
		return p.group(start)
	case r == '\\':
		return p.escape(start)
	case r == '[':
		return char(start, p.class(start))
	case r == '.' && p.flags.dotAll:
		return char(start, anyChar)
	case r == '.':
		return char(start, notLineFeed)
	case r == '^' && p.ruby:
		return place(start, RubyLineStart)
	case r == '^' && p.flags.lines:
		return place(start, LineStart)
	case r == '^':
		return place(start, TextStart)
	case r == '$' && p.flags.lines:
		return place(start, LineEnd)
	case r == '$':
		return place(start, TextEnd)
	}
	return p.literal(start, r)
}

func char(offset int, set Set) *Node { return &Node{Kind: Char, Offset: offset, Set: set} }

func place(offset int, kind Place) *Node { return &Node{Kind: Assert, Offset: offset, Place: kind} }

func (p *parser) literal(offset int, r rune) *Node { return char(offset, p.folded(single(r))) }

func (p *parser) folded(set Set) Set {
	if p.flags.fold {
		return set.fold()
	}
	return set
}

// descend enters one more level of nesting, which the caller leaves again with p.depth--.
func (p *parser) descend(start int) {
	p.depth++
	if p.depth > maxDepth {
		p.fail(start, fmt.Sprintf("more than %d levels of nesting", maxDepth), "simplify the pattern")
	}
}
