package expression

import (
	"bytes"

	"github.com/expr-lang/expr/ast"
)

func (c *compiler) call(at int, name string, arguments []ast.Node) node {
	change := map[string]func([]byte) []byte{"lower": bytes.ToLower, "upper": bytes.ToUpper}[name]
	if change == nil || len(arguments) != 1 {
		return c.mistake(at, "unknown function %q", name)
	}
	return c.apply(at, func(ev *Evaluator, args []value) value {
		if args[0].isNil() {
			return value{}
		}
		return textValue(change(ev.textOf(args[0])))
	}, c.compileAll(arguments))
}
