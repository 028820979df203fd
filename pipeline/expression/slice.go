package expression

import (
	"math"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// slice compiles a[from:to].
func (c *compiler) slice(t *ast.SliceNode) node {
	c.obscures = true
	operands := []node{c.textOperand(t.Node), constant(integerValue(0)), constant(integerValue(math.MaxInt64))}
	if t.From != nil {
		operands[1] = c.compile(t.From)
	}
	if t.To != nil {
		operands[2] = c.compile(t.To)
	}
	return c.apply(t.Location().From, (*Evaluator).slice, operands)
}

// slice returns some elements of a list, or some characters of a text.
func (ev *Evaluator) slice(args []value) value {
	whole := args[0]
	from := args[1]
	to := args[2]
	switch {
	case whole.isNil(), from.isNil(), to.isNil():
		return value{}
	case from.kind != integerKind, to.kind != integerKind:
		return ev.fail("the bounds of a slice must be integers")
	case whole.kind == listKind:
		base := len(ev.stack)
		ev.pushElements(whole)
		elements := ev.stack[base:]
		ev.stack = ev.stack[:base]
		end := bound(to, len(elements))
		return ev.list(elements[min(bound(from, len(elements)), end):end])
	}
	text := ev.textOf(whole)
	length := utf8.RuneCount(text)
	text = text[:offsetOf(text, bound(to, length))]
	return textValue(text[offsetOf(text, bound(from, length)):])
}

// bound returns an index between 0 and length. A negative one counts from the end.
func bound(index value, length int) int {
	if index.negative {
		return int(max(index.int64()+int64(length), 0))
	}
	return int(min(index.int64(), int64(length)))
}

// offsetOf returns the bytes in the first characters of a text.
func offsetOf(text []byte, characters int) (offset int) {
	for range characters {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return offset
}
