package parse

import "fmt"

// Error is a mistake in an expression.
type Error struct {
	Offset  int    // of Piece in the expression, in bytes
	Piece   string // the part of the expression that is wrong
	Problem string
	Fix     string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %#.80q; %s", e.Problem, e.Piece, e.Fix)
}

const escapeHint = `correct the pattern, or put \ before a character that is meant literally`

// fail notes a mistake in the piece from start up to the parser's position, unless there was an earlier one.
// It moves to the end of the expression, so that every loop of the parser stops.
func (p *parser) fail(start int, problem, fix string) {
	if p.err == nil {
		p.err = &Error{Offset: start, Piece: p.expr[start:p.pos], Problem: problem, Fix: fix}
	}
	p.pos = len(p.expr)
}
