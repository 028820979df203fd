package pattern

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"
)

// A repeat is written out if that takes no more than about this many instructions, and otherwise keeps a count.
// The plain program goes further, since it cannot remember failures under a count.
const (
	maxFastUnrolled  = 200
	maxPlainUnrolled = 50_000
	maxUnrolledInAll = 500_000
)

func (c *compiler) repeat(n *parse.Node, next *inst) *inst {
	if c.isSpan(n) {
		return c.span(n, next)
	}
	defer c.optional()()
	switch {
	case !c.unrolls(n):
		return c.countedLoop(n, next)
	case n.Max == parse.Unbounded && n.Min == 0:
		return c.star(n, next)
	case n.Max == parse.Unbounded:
		first, _ := c.loop(n, next)
		for range n.Min - 1 {
			first = c.compile(n.Subs[0], first)
		}
		return first
	}
	return c.boundedCopies(n, next)
}

// boundedCopies writes out x{2,4} as xx(?:xx?)?.
func (c *compiler) boundedCopies(n *parse.Node, exit *inst) *inst {
	next := exit
	for count := n.Max; count > 0; count-- {
		if count >= n.Min && count < n.Max {
			next = c.round(n, next, exit)
		} else {
			next = c.compile(n.Subs[0], next)
		}
		if count > n.Min {
			next = c.againOrExit(n, next, exit)
		}
	}
	return next
}

func (c *compiler) isSpan(n *parse.Node) bool {
	return c.fast && !c.backward && n.Subs[0].Kind == parse.Char && (!n.Lazy || n.Max == parse.Unbounded)
}

func (c *compiler) span(n *parse.Node, next *inst) *inst {
	span := c.add(inst{op: opSpan, class: c.class(n.Subs[0]), min: n.Min, max: n.Max, run: -1, next: next})
	if n.Lazy {
		span.greed = lazy
	}
	// Only here does it depend on nothing but the position whether what follows the span matches.
	independent := !c.readsGroups && !c.scope.cuttable && !c.scope.counted && c.scope.loopStarts == nil
	if independent && n.Max == parse.Unbounded {
		span.run = c.runs
		c.runs++
	}
	return span
}

func (c *compiler) unrolls(n *parse.Node) bool {
	switch {
	case copyCount(n) <= 1, c.tree.Standard && !c.fast: // package regexp has limited the size
		return true
	case len(c.insts) > maxUnrolledInAll:
		return false
	case c.fast:
		return c.unrolledSize(n) <= maxFastUnrolled
	}
	return c.unrolledSize(n) <= maxPlainUnrolled
}

// copyCount says how often a repeat that is written out holds its body.
func copyCount(n *parse.Node) int {
	if n.Max == parse.Unbounded {
		return max(n.Min, 1)
	}
	return n.Max
}

func (c *compiler) unrolledSize(n *parse.Node) int {
	size := 1
	for _, sub := range n.Subs {
		size += c.unrolledSize(sub)
	}
	if n.Kind == parse.Repeat && !c.isSpan(n) {
		size *= copyCount(n)
	}
	return min(size, maxUnrolledInAll)
}

func (c *compiler) againOrExit(n *parse.Node, again, exit *inst) *inst {
	if n.Lazy {
		return c.choice(exit, again)
	}
	return c.choice(again, exit)
}

// star compiles x*. Where x may be empty, it is (?:x+)?, as in package regexp.
func (c *compiler) star(n *parse.Node, exit *inst) *inst {
	first, choice := c.loop(n, exit)
	if n.IsEmptyLoop() {
		return c.againOrExit(n, first, exit)
	}
	return choice
}

// loop compiles x+. It returns the start of x, and the choice that follows x.
func (c *compiler) loop(n *parse.Node, exit *inst) (first, choice *inst) {
	choice = c.againOrExit(n, nil, exit)
	first = c.round(n, choice, exit)
	choice.branches[slices.Index(choice.branches, nil)] = first
	return first, choice
}

// round compiles the body of a loop. A round that takes nothing goes on to afterEmpty, so that the loop ends.
// Package regexp has no such rule: there the second visit to an instruction fails, as it does at an opMemo.
func (c *compiler) round(n *parse.Node, next, afterEmpty *inst) *inst {
	if c.tree.Standard || !n.Subs[0].MayBeEmpty() {
		return c.compile(n.Subs[0], next)
	}
	start := c.newSlots(1)
	outer := c.scope
	c.scope.loopStarts = append(slices.Clone(outer.loopStarts), start)
	body := c.compile(n.Subs[0], c.add(inst{op: opIfEmpty, slot: start, next: afterEmpty, alt: next}))
	c.scope = outer
	return c.add(inst{op: opSave, slot: start, next: body})
}

// countedLoop compiles a repeat with one copy of its body, and the number of rounds in a slot.
func (c *compiler) countedLoop(n *parse.Node, exit *inst) *inst {
	c.regular = false
	count := c.newSlots(1)
	outer := c.scope
	c.scope.counted = true
	again := c.add(inst{op: opCount, slot: count})
	atMax := c.add(inst{op: opIfCount, slot: count, min: n.Max, next: exit, alt: c.againOrExit(n, again, exit)})
	head := c.add(inst{op: opIfCount, slot: count, min: n.Min, next: atMax, alt: again})
	afterEmpty := c.add(inst{op: opIfCount, slot: count, min: n.Min, next: exit, alt: again})
	again.next = c.round(n, head, afterEmpty)
	c.scope = outer
	return c.add(inst{op: opReset, slot: count, next: head})
}
