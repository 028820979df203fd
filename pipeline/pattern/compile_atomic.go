package pattern

import "github.com/sluice-stream/sluice/pipeline/pattern/internal/parse"

func (c *compiler) atomic(n *parse.Node, next *inst) *inst {
	body := n.Subs[0]
	if !body.Contains(hasChoices) {
		return c.compile(body, next)
	}
	if body.Kind == parse.Repeat && !body.Lazy && c.isSpan(body) {
		span := c.span(body, next)
		span.greed = possessive
		return span
	}
	mark := c.newSlots(2)
	return c.add(inst{op: opMark, slot: mark, next: c.cutAfter(n, mark, next)})
}

func hasChoices(n *parse.Node) bool {
	return n.Kind == parse.Choice || n.Kind == parse.Repeat && n.Min != n.Max
}

// look compiles lookaround. A negative one is a choice: to match the body, cut off the other branch and fail, or to go on.
func (c *compiler) look(n *parse.Node, next *inst) *inst {
	body := n.Subs[0]
	switch {
	case body.Kind == parse.Char:
		return c.add(inst{op: opPeek, class: c.class(body), negated: n.Negated, backward: n.Behind, next: next, node: n})
	case body.Kind == parse.Sequence && len(body.Subs) == 0 && !n.Negated:
		return next
	}
	defer c.optional()()
	outer := c.backward
	c.backward = n.Behind
	defer func() { c.backward = outer }()

	mark := c.newSlots(2)
	var first *inst
	if n.Negated {
		first = c.choice(c.cutAfter(n, mark, c.add(inst{op: opFail, node: n})), next)
	} else {
		first = c.cutAfter(n, mark, c.add(inst{op: opRewind, slot: mark, next: next}))
	}
	return c.add(inst{op: opMark, slot: mark, next: first, alt: next, node: n})
}

// cutAfter compiles the body of an atomic group or a lookaround, which is left only once.
func (c *compiler) cutAfter(n *parse.Node, mark int, next *inst) *inst {
	c.regular = false
	outer := c.scope
	c.scope = scope{cuttable: true}
	defer func() { c.scope = outer }()
	cut := c.add(inst{op: opCut, slot: mark, next: next})
	if n.Kind == parse.Look && !n.Contains(func(sub *parse.Node) bool { return sub.Kind == parse.Capture }) {
		c.scope.shortcut = cut
	}
	return c.compile(n.Subs[0], cut)
}
