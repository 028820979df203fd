package parse

import (
	"strings"
	"unicode/utf8"
)

const (
	decimalDigits = "0123456789"
	octalDigits   = "01234567"
	hexDigits     = "0123456789abcdefABCDEF"
)

func (p *parser) atEnd() bool { return p.pos == len(p.expr) }

func (p *parser) at(text string) bool { return strings.HasPrefix(p.expr[p.pos:], text) }

// skip moves past text, if that comes next.
func (p *parser) skip(text string) bool {
	if !p.at(text) {
		return false
	}
	p.pos += len(text)
	return true
}

// next takes one character.
func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.expr[p.pos:])
	p.pos += size
	if r == utf8.RuneError && size == 1 {
		p.fail(p.pos-1, "invalid UTF-8", "save the pattern as UTF-8")
	}
	return r
}

// takeAny takes up to limit bytes that are among chars.
func (p *parser) takeAny(chars string, limit int) string {
	start := p.pos
	for !p.atEnd() && p.pos-start < limit && strings.IndexByte(chars, p.expr[p.pos]) >= 0 {
		p.pos++
	}
	return p.expr[start:p.pos]
}

// takeUntil takes the text before closer, and skips that. The piece that needs closer began at start.
func (p *parser) takeUntil(start int, closer string) string {
	text, _, found := strings.Cut(p.expr[p.pos:], closer)
	p.pos += len(text)
	if !found {
		p.fail(start, "missing closing "+closer, escapeHint)
	}
	p.skip(closer)
	return text
}

// skipIgnored moves past comments, and past white space where that is left out.
func (p *parser) skipIgnored() {
	for {
		start := p.pos
		switch {
		case p.skip("(?#"):
			p.takeUntil(start, ")")
		case !p.flags.spaced:
			return
		case p.skip("#"):
			comment, _, _ := strings.Cut(p.expr[p.pos:], "\n")
			p.pos += len(comment)
		case p.takeAny(" \t\n\f\r", len(p.expr)) == "":
			return
		}
	}
}
