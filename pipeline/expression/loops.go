package expression

import (
	"iter"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// loop is a function that evaluates its second argument for each element of its first.
type loop struct {
	// run gets each element, and what the second argument makes of it.
	run func(ev *Evaluator, each iter.Seq2[value, value]) value
	// passesNil makes the result nil for a list that is nil. Otherwise that is an empty one.
	passesNil bool
}

var loops = map[string]loop{
	"any":    {run: func(_ *Evaluator, each iter.Seq2[value, value]) value { return boolValue(some(each, true)) }},
	"none":   {run: func(_ *Evaluator, each iter.Seq2[value, value]) value { return boolValue(!some(each, true)) }},
	"all":    {run: func(_ *Evaluator, each iter.Seq2[value, value]) value { return boolValue(!some(each, false)) }, passesNil: true},
	"count":  {run: countHolding, passesNil: true},
	"find":   {run: findHolding, passesNil: true},
	"filter": {run: keepHolding, passesNil: true},
	"map":    {run: collectResults, passesNil: true},
	"sum":    {run: sumResults, passesNil: true},
}

func (c *compiler) loop(l loop, t *ast.BuiltinNode) node {
	list := c.compile(t.Arguments[0])
	elementSlot := c.declare("#")
	indexSlot := c.declare("#index")
	body, _ := c.variable("#")
	if len(t.Arguments) > 1 {
		body = c.compile(t.Arguments[1].(*ast.PredicateNode).Node)
	}
	c.scope = c.scope[:len(c.scope)-2]

	return node{eval: func(ev *Evaluator) value {
		whole := list.eval(ev)
		if whole.isNil() && l.passesNil {
			return value{}
		}
		base := len(ev.stack)
		ev.pushAll(whole)
		elements := slices.Clip(ev.stack[base:])
		result := l.run(ev, func(yield func(element, result value) bool) {
			for i, element := range elements {
				ev.variables[elementSlot] = element
				ev.variables[indexSlot] = integerValue(int64(i))
				if !ev.mayContinue() || !yield(element, body.eval(ev)) {
					return
				}
			}
		})
		ev.stack = ev.stack[:base]
		return result
	}}
}

func some(each iter.Seq2[value, value], wanted bool) bool {
	for _, result := range each {
		if result.isTrue() == wanted {
			return true
		}
	}
	return false
}

func countHolding(_ *Evaluator, each iter.Seq2[value, value]) value {
	var n int64
	for _, result := range each {
		if result.isTrue() {
			n++
		}
	}
	return integerValue(n)
}

func findHolding(_ *Evaluator, each iter.Seq2[value, value]) value {
	for element, result := range each {
		if result.isTrue() {
			return element
		}
	}
	return value{}
}

func keepHolding(ev *Evaluator, each iter.Seq2[value, value]) value {
	base := len(ev.stack)
	for element, result := range each {
		if result.isTrue() {
			ev.push(element)
		}
	}
	return ev.popList(base)
}

func collectResults(ev *Evaluator, each iter.Seq2[value, value]) value {
	base := len(ev.stack)
	for _, result := range each {
		ev.push(result)
	}
	return ev.popList(base)
}

func sumResults(ev *Evaluator, each iter.Seq2[value, value]) value {
	sum := integerValue(0)
	for _, result := range each {
		if !result.isBlank() {
			sum = ev.calculate('+', sum, result)
		}
	}
	return sum
}
