package expression

import (
	"sync"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice-stream/sluice/pipeline/pattern"
)

// regex is a pattern that goroutines can share.
type regex struct {
	*pattern.Pattern
	matchers sync.Pool
}

func compileRegex(source []byte) (*regex, error) {
	p, err := pattern.Compile(string(source), pattern.Options{})
	if err != nil {
		return nil, err
	}
	return &regex{Pattern: p, matchers: sync.Pool{New: func() any { return p.NewMatcher() }}}, nil
}

func (c *compiler) matches(t *ast.BinaryNode) node {
	subject := c.textOperand(t.Left)
	r, err := compileRegex(c.compile(t.Right).fixed.text)
	if err != nil {
		return c.mistake(t.Right.Location().From, "%v", err)
	}
	return condition(func(ev *Evaluator) bool {
		v := subject.eval(ev)
		if v.isNil() {
			return false
		}
		m := r.matchers.Get().(*pattern.Matcher)
		defer r.matchers.Put(m)
		found, err := m.Match(ev.textOf(v))
		if err != nil {
			ev.fail("%w", err)
		}
		return found
	})
}
