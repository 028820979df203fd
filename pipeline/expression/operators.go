package expression

import (
	"bytes"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/operator"
)

func (c *compiler) unary(t *ast.UnaryNode) node {
	operand := c.compile(t.Node)
	if isNegation(t) {
		return negation(operand)
	}
	sign := integerValue(1)
	if t.Operator == "-" {
		sign = integerValue(-1)
	}
	signed := node{eval: func(ev *Evaluator) value { return ev.calculate('*', sign, operand.eval(ev)) }}
	return c.fold(t.Location().From, signed, operand)
}

func isNegation(t *ast.UnaryNode) bool { return t.Operator == "!" || t.Operator == "not" }

func negation(n node) node { return condition(func(ev *Evaluator) bool { return !n.holds(ev) }) }

func (c *compiler) binary(t *ast.BinaryNode) node {
	at := t.Location().From
	if not, ok := t.Left.(*ast.UnaryNode); ok && isNegation(not) && !operator.IsBoolean(t.Operator) {
		return c.mistake(not.Location().From, "%s applies only to the value after it; write %[1]s (a %s b)", not.Operator, t.Operator)
	}
	switch t.Operator {
	case "&&", "and":
		left := c.wholeCondition(t.Left)
		right := c.wholeCondition(t.Right)
		return condition(func(ev *Evaluator) bool { return left.holds(ev) && right.holds(ev) })
	case "||", "or":
		return c.either(t)
	case "??":
		return firstOf(c.compile(t.Left), c.compile(t.Right), func(v value) bool { return !v.isNil() })
	case "==":
		return c.equality(t)
	case "!=":
		return negation(c.equality(t))
	case "<", "<=", ">", ">=":
		return ordering(t.Operator, c.compile(t.Left), c.compile(t.Right))
	case "in":
		return c.in(t)
	case "contains":
		whole := c.textOperand(t.Left)
		part := c.compile(t.Right)
		return condition(func(ev *Evaluator) bool { return ev.has(whole.eval(ev), part.eval(ev)) })
	case "startsWith":
		return textTest(bytes.HasPrefix, c.textOperand(t.Left), c.compile(t.Right))
	case "endsWith":
		return textTest(bytes.HasSuffix, c.textOperand(t.Left), c.compile(t.Right))
	case "matches":
		return c.call(t.Right.Location().From, "matches", []ast.Node{t.Left, t.Right})
	case "..":
		return c.mistake(at, "a range can only follow in, as in body.status in 500..599")
	case "**":
		return c.arithmetic(at, '^', c.compile(t.Left), c.compile(t.Right))
	}
	return c.arithmetic(at, t.Operator[0], c.textOperand(t.Left), c.textOperand(t.Right))
}

func (c *compiler) either(t *ast.BinaryNode) node {
	left := c.compile(t.Left)
	right := c.compile(t.Right)
	if right.fixed != nil && right.fixed.kind != boolKind {
		return c.mistake(t.Location().From, "this joins conditions; for a default write a ?? b, and for one of several values a in [b, c]")
	}
	return condition(func(ev *Evaluator) bool { return left.holds(ev) || right.holds(ev) })
}

// firstOf gives the first value if it is good enough, and else the second.
func firstOf(first, second node, isGood func(value) bool) node {
	return node{eval: func(ev *Evaluator) value {
		if v := first.eval(ev); isGood(v) {
			return v
		}
		return second.eval(ev)
	}}
}

func (c *compiler) equality(t *ast.BinaryNode) node {
	compileLeft := c.compile
	if _, ok := t.Right.(*ast.StringNode); ok {
		compileLeft = c.textOperand
	}
	left := compileLeft(t.Left)
	right := c.compile(t.Right)
	if left.fixed != nil {
		left, right = right, left
	}
	if right.fixed != nil && right.fixed.isNil() {
		return condition(func(ev *Evaluator) bool { return left.shallow(ev).isNil() })
	}
	return condition(func(ev *Evaluator) bool { return ev.equal(left.eval(ev), right.eval(ev)) })
}

func ordering(symbol string, left, right node) node {
	// holds is indexed by the order of the two, plus one.
	holds := [3]bool{symbol[0] == '<', len(symbol) == 2, symbol[0] == '>'}
	return condition(func(ev *Evaluator) bool {
		order, ok := ev.order(left.eval(ev), right.eval(ev))
		return ok && holds[order+1]
	})
}

func (c *compiler) in(t *ast.BinaryNode) node {
	part := c.compile(t.Left)
	if span, ok := t.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return inRange(part, c.compile(span.Left), c.compile(span.Right))
	}
	whole := c.compile(t.Right)
	if whole.fixed == nil || whole.fixed.kind != listKind {
		return condition(func(ev *Evaluator) bool { return ev.has(whole.eval(ev), part.eval(ev)) })
	}
	var decoded Evaluator
	decoded.pushElements(*whole.fixed)
	return condition(func(ev *Evaluator) bool {
		sought := part.eval(ev)
		for _, element := range decoded.stack {
			if ev.equal(sought, element) || sought.isNil() && element.isNil() {
				return true
			}
		}
		return false
	})
}

func inRange(number, least, greatest node) node {
	return condition(func(ev *Evaluator) bool {
		v, isNumber := number.eval(ev).asNumber()
		if !isNumber {
			return false
		}
		above, hasLeast := ev.order(v, least.eval(ev))
		below, hasGreatest := ev.order(v, greatest.eval(ev))
		return hasLeast && hasGreatest && above >= 0 && below <= 0
	})
}

func textTest(test func(text, part []byte) bool, left, right node) node {
	return condition(func(ev *Evaluator) bool {
		text := left.eval(ev)
		part := right.eval(ev)
		return !text.isNil() && !part.isNil() && test(ev.textOf(text), ev.textOf(part))
	})
}

// arithmetic compiles + as a joining of texts if either side is known to be one, whatever the other holds.
func (c *compiler) arithmetic(at int, symbol byte, left, right node) node {
	n := node{eval: func(ev *Evaluator) value { return ev.calculate(symbol, left.eval(ev), right.eval(ev)) }}
	if symbol == '+' && (left.isText || right.isText) {
		n = node{isText: true, eval: func(ev *Evaluator) value { return ev.concatenate(left.eval(ev), right.eval(ev)) }}
	}
	return c.fold(at, n, left, right)
}
