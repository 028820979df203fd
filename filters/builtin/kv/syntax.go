package kv

import (
	"slices"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
)

// anyBlank, as a separator of pairs, stands for each of blanks.
const (
	anyBlank = " "
	blanks   = " \t\r\n"
)

// class says what may start at a byte.
type class uint8

const (
	blank class = 1 << iota
	pairSeparator
	valueSeparator
	// long marks the first byte of a separator that has more.
	long
	// punctuation is dropped after a closing quote or bracket, as in a="x", b="y".
	punctuation
)

// syntax is how a config separates and encloses keys and values.
type syntax struct {
	escapes                         bool              // a backslash keeps the next character from closing a value
	pairSeparators, valueSeparators []field.Separator // the longest first
	blanksSeparate                  bool
	classes                         [256]class
	closers                         [256]byte // of each quote and opening bracket
}

func newSyntax(p *parser) *syntax {
	s := &syntax{
		pairSeparators:  slices.Clone(p.PairSeparator),
		valueSeparators: slices.Clone(p.ValueSeparator),
		blanksSeparate:  slices.Contains(p.PairSeparator, anyBlank),
	}
	if s.blanksSeparate {
		s.pairSeparators = append(s.pairSeparators, "\t", "\r", "\n")
	}
	s.addSeparators(s.pairSeparators, pairSeparator)
	s.addSeparators(s.valueSeparators, valueSeparator)
	s.mark(blanks, blank)
	s.mark(",;"+p.TrimValue, punctuation)
	if !p.URLDecode {
		s.closers['"'] = '"'
		s.closers['\''] = '\''
	}
	if p.Brackets {
		s.closers['('] = ')'
		s.closers['['] = ']'
		s.closers['<'] = '>'
		s.closers['{'] = '}'
	}
	s.escapes = p.Escapes
	return s
}

func (s *syntax) addSeparators(separators []field.Separator, c class) {
	slices.SortFunc(separators, func(a, b field.Separator) int { return len(b) - len(a) })
	for _, separator := range separators {
		s.classes[separator[0]] |= c
		if len(separator) > 1 {
			s.classes[separator[0]] |= long
		}
	}
}

func (s *syntax) mark(characters string, c class) {
	for _, b := range []byte(characters) {
		s.classes[b] |= c
	}
}

// prefixLength returns the length of the first separator that text starts with, or 0.
func prefixLength(text []byte, separators []field.Separator) int {
	for _, separator := range separators {
		n := len(separator)
		if n <= len(text) && text[0] == separator[0] && (n == 1 || string(text[:n]) == string(separator)) {
			return n
		}
	}
	return 0
}
