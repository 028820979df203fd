// Package javaregex rewrites Java's regular expressions in the syntax of Sluice's: Go's, with lookaround, atomic
// groups and backreferences. What both write alike stays as it is.
package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const maxPattern = 16 << 10

// Use says what a pattern is matched against. It matters because in Java a CR ends a line, and $ also matches before a
// final line break.
type Use int

const (
	// OneLine is text with no line break, so that . and $ can stay as they are.
	OneLine Use = iota
	// Search is any text, where it does not matter how far the whole match reaches.
	Search
	// Replace is any text, where the extent of the whole match matters.
	Replace
)

// Pattern is a rewritten expression. Its groups have the same numbers and names.
type Pattern struct {
	Text   string
	Groups int
	Named  bool
}

// Rewrite fails on what it cannot express. It leaves other mistakes for the engine to find.
func Rewrite(java string, use Use) (Pattern, error) {
	if len(java) > maxPattern {
		return Pattern{}, fmt.Errorf("a pattern may have %d KiB", maxPattern>>10)
	}
	r := &rewriter{rest: unquote(java), use: use}
	for r.rest != "" && r.err == nil {
		r.step()
	}
	if len(r.open) > 0 {
		r.fail("a ( is not closed")
	}
	return r.Pattern, r.err
}

type rewriter struct {
	Pattern
	rest  string
	use   Use
	err   error
	atom  int // where in Text the thing starts that a repeat would apply to
	flags flags
	open  []group
}

type flags struct{ dotAll, multiline, comments bool }

type group struct {
	start int
	outer flags
}

var (
	repeat    = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?`)
	flagGroup = regexp.MustCompile(`^\(\?[a-zA-Z]*(?:-[a-zA-Z]*)?[:)]`)
	opening   = regexp.MustCompile(`^\((?:\?(?:<?[=!]|>|<\w+>))?`)
	comment   = regexp.MustCompile(`^(?:\s|#.*)+`)
)

// These are Java's $, without and with the flag m. Neither matches inside a CRLF.
const (
	beforeLastBreak = `(?=(?:\r\n?|(?<!\r)\n)?\z)`
	beforeAnyBreak  = `(?=\r|(?<!\r)\n|\z)`
)

func (r *rewriter) step() {
	if r.flags.comments && r.take(comment) != "" {
		return
	}
	if text := r.take(repeat); len(text) > 1 && strings.HasSuffix(text, "+") { // possessive
		r.Text = r.Text[:r.atom] + "(?>" + r.Text[r.atom:] + text[:len(text)-1] + ")"
		return
	} else if text != "" {
		r.Text += text
		return
	}
	r.atom = len(r.Text)
	if r.rest[0] == '(' {
		r.openGroup()
		return
	}
	text := r.next()
	switch {
	case text == ")" && len(r.open) == 0:
		r.fail("a ) has no (")
	case text == ")":
		closed := r.open[len(r.open)-1]
		r.atom = closed.start
		r.flags = closed.outer
		r.open = r.open[:len(r.open)-1]
	case text == "[":
		text = r.class(0)
	case text == `\`:
		text = r.escape()
	case r.use == OneLine:
	case text == "." && !r.flags.dotAll:
		text = `[^\r\n]`
	case text == "$" && r.flags.multiline:
		text = beforeAnyBreak
	case text == "$" && r.rest == "" && r.use == Search: // with no lookahead, it runs in linear time
		text = `\r?\n?$`
	case text == "$":
		text = beforeLastBreak
	}
	r.Text += text
}

func (r *rewriter) openGroup() {
	r.open = append(r.open, group{len(r.Text), r.flags})
	if text := r.take(flagGroup); text != "" {
		r.setFlags(text[2:len(text)-1], text[len(text)-1:])
		return
	}
	text := r.take(opening)
	if named := len(text) > len("(?<>") && strings.HasSuffix(text, ">"); named || text == "(" {
		r.Groups++
		r.Named = r.Named || named
	}
	r.Text += text
}

// setFlags reads the letters of (?letters) or (?letters:, and keeps those that Go knows.
func (r *rewriter) setFlags(letters, end string) {
	kept := ""
	on := true
	for _, letter := range letters {
		switch letter {
		case '-':
			on = false
		case 's':
			r.flags.dotAll = on
		case 'm':
			r.flags.multiline = on
		case 'x':
			r.flags.comments = on
		case 'i', 'u':
		default:
			r.fail(fmt.Sprintf("the flag %c is not supported", letter))
		}
		if letter != 'x' && letter != 'u' {
			kept += string(letter)
		}
	}
	if end == ")" {
		r.open = r.open[:len(r.open)-1]
	}
	if kept = strings.TrimSuffix(kept, "-"); kept != "" || end == ":" {
		r.Text += "(?" + kept + end
	}
}

func (r *rewriter) take(token *regexp.Regexp) string {
	text := token.FindString(r.rest)
	r.rest = r.rest[len(text):]
	return text
}

func (r *rewriter) skip(text string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, text)
	return found
}

func (r *rewriter) next() string {
	_, size := utf8.DecodeRuneInString(r.rest)
	text := r.rest[:size]
	r.rest = r.rest[size:]
	return text
}

func (r *rewriter) fail(why string) {
	if r.err == nil {
		r.err = errors.New(why)
	}
}
