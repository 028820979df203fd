package parse

import (
	"fmt"
	"strconv"
	"strings"
)

const maxCount = 100_000

// repeats wraps n in each of the repeats that follow it. Ruby allows several, as in .?*
func (p *parser) repeats(n *Node) *Node {
	depth := p.depth
	defer func() { p.depth = depth }()
	for {
		p.skipIgnored()
		start := p.pos
		least, most, found := p.repeatCounts()
		if !found {
			return n
		}
		if p.depth > depth && !p.ruby {
			p.fail(start, "a repeat follows a repeat", "put (?:...) around the first")
		}
		p.descend(start)
		// In Ruby, a{2}? is an optional a{2}, and a{1,2}+ is one or more of a{1,2}.
		rubyBraces := p.ruby && p.expr[start] == '{'
		fixed := rubyBraces && !strings.Contains(p.expr[start:p.pos], ",")
		lazy := !fixed && p.skip("?")
		possessive := !lazy && !rubyBraces && p.skip("+")
		n = repeat(n, least, most, lazy != p.flags.ungreedy && !possessive)
		if possessive {
			n = &Node{Kind: Atomic, Offset: n.Offset, Subs: []*Node{n}}
		}
	}
}

// repeat joins a plain repeat of a plain repeat of one character, such as (?:a+)*, into one.
func repeat(sub *Node, least, most int, lazy bool) *Node {
	n := &Node{Kind: Repeat, Offset: sub.Offset, Subs: []*Node{sub}, Min: least, Max: most, Lazy: lazy}
	if isPlainRepeat(n) && isPlainRepeat(sub) && sub.Subs[0].Kind == Char {
		n.Subs = sub.Subs
		n.Min = min(n.Min, sub.Min)
		n.Max = max(n.Max, sub.Max)
	}
	return n
}

// isPlainRepeat reports whether n is a greedy ?, * or +.
func isPlainRepeat(n *Node) bool {
	return n.Kind == Repeat && !n.Lazy && n.Min <= 1 && (n.Max == 1 || n.Max == Unbounded)
}

// repeatCounts reads ?, *, + or counts in braces, if one of them comes next.
func (p *parser) repeatCounts() (least, most int, found bool) {
	switch {
	case p.skip("?"):
		return 0, 1, true
	case p.skip("*"):
		return 0, Unbounded, true
	case p.skip("+"):
		return 1, Unbounded, true
	case p.at("{"):
		return p.braces()
	}
	return 0, 0, false
}

// braces reads {n}, {n,}, {n,m} or Ruby's {,m}. Anything else in braces is literal text, and stays unread.
func (p *parser) braces() (least, most int, found bool) {
	start := p.pos
	p.skip("{")
	low := p.takeAny(decimalDigits, len(p.expr))
	high := low
	if p.skip(",") {
		high = p.takeAny(decimalDigits, len(p.expr))
	}
	if !p.skip("}") || low == "" && (high == "" || !p.ruby) {
		p.pos = start
		return 0, 0, false
	}
	least = p.count(start, low, 0)
	most = p.count(start, high, Unbounded)
	if least > most {
		p.fail(start, "the counts of a repeat are out of order", "write the smaller one first")
	}
	return least, most, true
}

func (p *parser) count(start int, digits string, absent int) int {
	if digits == "" {
		return absent
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n > maxCount {
		p.fail(start, fmt.Sprintf("a repeat counts past %d", maxCount), "use + or * instead")
	}
	return n
}
