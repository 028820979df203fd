package parse

import (
	"slices"
	"strconv"
)

func (p *parser) backref(start int, target string) *Node {
	return &Node{Kind: Backref, Offset: start, Groups: p.resolve(start, target), Fold: p.flags.fold}
}

// numberedBackref reads the digits of \1. It returns nil for a number that is no group's and may be an octal code, as in \12.
func (p *parser) numberedBackref(start int) *Node {
	digits := p.takeAny(decimalDigits, len(p.expr))
	number, _ := strconv.Atoi(digits) // too large a number is no group's either
	if number > 9 && number >= len(p.allNames) {
		p.pos -= len(digits)
		return nil
	}
	return p.backref(start, digits)
}

// resolve returns the groups that a name or a number stands for, the last first. A negative number counts back from here.
func (p *parser) resolve(start int, target string) (groups []int) {
	if p.allNames == nil {
		return nil
	}
	number, err := strconv.Atoi(target)
	if err == nil && p.ruby && p.flags.namedOnly {
		p.fail(start, "a pattern with named groups cannot refer to one by number", `name the group, and write \k<name>`)
	}
	if number < 0 {
		number += len(p.names)
	}
	for i, name := range slices.Backward(p.allNames) {
		if i > 0 && (i == number || name == target && name != "") {
			groups = append(groups, i)
		}
	}
	if groups == nil {
		p.fail(start, "reference to a group that does not exist", escapeHint)
	}
	return groups
}
