package parse

import "regexp"

// class reads the rest of a character class that opened at start.
func (p *parser) class(start int) Set {
	p.descend(start)
	defer func() { p.depth-- }()
	negated := p.skip("^")
	set := p.members(true)
	for p.ruby && p.skip("&&") {
		set = set.intersect(p.members(false))
	}
	set = set.negateIf(negated)
	if p.skip("-[") { // a subtraction, as in [a-z-[aeiou]]
		set = set.intersect(p.class(p.pos - 1).negate())
	}
	if !p.skip("]") {
		p.fail(start, "missing closing ]", escapeHint)
	}
	return set
}

// members reads up to the end of a class, or up to an operator in it. A ] that comes first of all is a member.
func (p *parser) members(first bool) Set {
	var ranges []Range
	for !p.atEnd() && !p.atClassOperator(first) {
		ranges = append(ranges, p.member()...)
		first = false
	}
	return newSet(ranges...)
}

func (p *parser) atClassOperator(first bool) bool {
	if p.ruby && p.at("&&") {
		return true
	}
	return !first && (p.at("]") || !p.ruby && p.at("-["))
}

// member reads a character, a range or an inner set.
func (p *parser) member() Set {
	start := p.pos
	if set, found := p.innerSet(); found {
		return set
	}
	lo := p.classChar()
	dash := p.pos
	if p.at("-[") || !p.skip("-") {
		return p.folded(single(lo))
	}
	if _, found := p.innerSet(); found {
		p.fail(start, "a range ends in a class of characters", `write \- for a hyphen`)
		return nil
	}
	if p.atEnd() || p.atClassOperator(false) {
		p.pos = dash
		return p.folded(single(lo))
	}
	hi := p.classChar()
	if hi < lo {
		p.fail(start, "a range runs backwards", `write its lower end first, or write \- for a hyphen`)
		return nil
	}
	return p.folded(Set{{lo, hi}})
}

func (p *parser) classChar() rune {
	if p.skip(`\`) {
		return p.charEscape(p.pos - 1)
	}
	return p.next()
}

var posixClass = regexp.MustCompile(`^\[:(\^?)([a-zA-Z]{1,20}):\]`)

// innerSet reads a member such as \d, [:alpha:] or, in Ruby, another class, if one comes next.
func (p *parser) innerSet() (set Set, found bool) {
	start := p.pos
	if p.skip(`\`) {
		set, found = p.setEscape(start)
		if !found {
			p.pos = start
		}
		return set, found
	}
	if !p.at("[") {
		return nil, false
	}
	if parts := posixClass.FindStringSubmatch(p.expr[p.pos:]); parts != nil {
		p.skip(parts[0])
		set = p.posixClasses()[parts[2]]
		if set == nil {
			p.fail(start, "unknown POSIX class", "use one such as [:alpha:], [:digit:] or [:space:]")
		}
		return p.folded(set).negateIf(parts[1] == "^"), true
	}
	if p.ruby && p.skip("[") {
		return p.class(start), true
	}
	return nil, false
}

func (p *parser) posixClasses() map[string]Set {
	if p.ruby && p.flags.scripts != 'a' {
		return unicodeClasses()
	}
	return asciiClasses
}
