package parse

import (
	"slices"
	"strings"
)

// group reads what follows a ( at start.
func (p *parser) group(start int) *Node {
	p.descend(start)
	defer func() { p.depth-- }()
	switch {
	case !p.skip("?"):
		if p.flags.namedOnly {
			return p.body(start)
		}
		return p.capture(start, "")
	case p.skip(">"):
		return p.wrap(&Node{Kind: Atomic, Offset: start})
	case p.skip("="):
		return p.wrap(&Node{Kind: Look, Offset: start})
	case p.skip("!"):
		return p.wrap(&Node{Kind: Look, Offset: start, Negated: true})
	case p.skip("<="):
		return p.wrap(&Node{Kind: Look, Offset: start, Behind: true})
	case p.skip("<!"):
		return p.wrap(&Node{Kind: Look, Offset: start, Behind: true, Negated: true})
	case p.skip("<"), p.skip("P<"):
		return p.capture(start, p.groupName(start, ">"))
	case p.skip("'"):
		return p.capture(start, p.groupName(start, "'"))
	case p.skip("P="):
		return p.backref(start, p.takeUntil(start, ")"))
	case p.skip("("):
		return p.condition(start)
	case p.skip("~"):
		p.fail(start, "the absence operator is not supported", "write (?~abc) as (?:(?!abc).)*")
	}
	return p.options(start)
}

// body reads the rest of a group, with its ). Flags that change inside it change back.
func (p *parser) body(start int) *Node {
	outer := p.flags
	n := p.alternatives()
	p.flags = outer
	p.closeGroup(start)
	return n
}

func (p *parser) closeGroup(start int) {
	if !p.skip(")") {
		p.fail(start, "missing closing )", escapeHint)
	}
}

func (p *parser) wrap(n *Node) *Node {
	n.Subs = []*Node{p.body(n.Offset)}
	return n
}

func (p *parser) groupName(start int, closer string) string {
	name := p.takeUntil(start, closer)
	if name == "" || strings.Contains(name, ")") || !p.ruby && strings.Contains(name, "-") {
		p.fail(start, "invalid group name", "write a named group as (?<name>...)")
	}
	return name
}

// capture gives each group its own number, except that in RE2's syntax groups of one name are one group.
func (p *parser) capture(start int, name string) *Node {
	number := len(p.names)
	if !p.ruby && name != "" && slices.Contains(p.names, name) {
		number = slices.Index(p.names, name)
	} else {
		p.names = append(p.names, name)
	}
	return p.wrap(&Node{Kind: Capture, Offset: start, Groups: []int{number}})
}

// condition reads the rest of (?(group)yes|no).
func (p *parser) condition(start int) *Node {
	n := &Node{Kind: Condition, Offset: start}
	n.Groups = p.resolve(start, strings.Trim(p.takeUntil(start, ")"), "<>'"))
	outer := p.flags
	n.Subs = []*Node{p.branch(), sequence()}
	if p.skip("|") {
		n.Subs[1] = p.branch()
	}
	p.flags = outer
	p.closeGroup(start)
	return n
}

// options reads the rest of (?flags) or (?flags:...).
func (p *parser) options(start int) *Node {
	outer := p.flags
	on := true
	for !p.atEnd() && !p.at(")") && !p.at(":") {
		letter := p.next()
		if letter == '-' {
			on = false
		} else {
			p.setFlag(start, letter, on)
		}
	}
	if p.skip(":") {
		n := p.body(start)
		p.flags = outer
		return n
	}
	p.closeGroup(start)
	if p.ruby { // there the rest of the enclosing group becomes a group: a(?i)b|c is a(?i:b|c)
		return p.alternatives()
	}
	return sequence()
}

func (p *parser) setFlag(start int, letter rune, on bool) {
	switch {
	case letter == 'i':
		p.flags.fold = on
	case letter == 'x':
		p.flags.spaced = on
	case letter == 'm' && p.ruby, letter == 's' && !p.ruby:
		p.flags.dotAll = on
	case p.ruby && strings.ContainsRune("adu", letter):
		p.flags.scripts = letter
	case p.ruby:
		p.fail(start, "unknown option", "use i, x, or m, which lets . match a line feed")
	case letter == 'm':
		p.flags.lines = on
	case letter == 'n':
		p.flags.namedOnly = on
	case letter == 'U':
		p.flags.ungreedy = on
	default:
		p.fail(start, "unknown option", "use i, m, s, x or U")
	}
}
