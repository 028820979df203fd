// Package expression compiles and evaluates the expressions of a config, and reads the notation for a part of an event.
// docs/expressions.md describes the language.
//
// The syntax is that of github.com/expr-lang/expr, whose parser reads it. Its tree is turned into closures, and not run
// on its virtual machine, since every operator differs here: nil passes through, integers are exact, and values stay
// the event's own bytes, so that nothing is allocated.
//
// The package is outside the compatibility promise: its API may change in any release.
package expression

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// MaxLength bounds the bytes of an expression.
const MaxLength = 64 << 10

// Expression is a compiled expression. It is safe for concurrent use, with an [Evaluator] for each goroutine.
type Expression struct {
	root      node
	variables int
	inputs    inputs
	obscures  bool
}

// Compile reads an expression that gives a value. Its error points at the mistake, and never shows the key of an HMAC.
func Compile(source string) (*Expression, error) { return compile(source, (*compiler).compile) }

// CompileCondition is like [Compile], but refuses what cannot be meant as a condition, such as a text in quotes.
func CompileCondition(source string) (*Expression, error) {
	return compile(source, (*compiler).wholeCondition)
}

func compile(source string, build func(*compiler, ast.Node) node) (*Expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errEmpty
	}
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression has %d bytes; the limit is %d", len(source), MaxLength)
	}
	c := &compiler{source: []rune(source)}
	tree := c.parse()
	if c.err != nil {
		return nil, c.err
	}
	root := build(c, tree)
	if c.err != nil {
		return nil, c.err
	}
	return &Expression{root: root, variables: c.slots, inputs: c.inputs, obscures: c.obscures}, nil
}

// UnmarshalText lets an expression be a config's value.
func (x *Expression) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text))
	if err == nil {
		*x = *compiled
	}
	return err
}

// IsZero reports whether nothing was compiled into x, as when a config leaves its key out.
func (x *Expression) IsZero() bool { return x == nil || x.root.eval == nil }

// ReadsBody reports whether the expression names the body or one of its fields.
func (x *Expression) ReadsBody() bool { return len(x.inputs.paths) > 0 }
