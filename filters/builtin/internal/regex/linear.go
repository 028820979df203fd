package regex

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"
)

// matchesAtOnce is the most matches to ask package regexp for. It holds them all, at 40 bytes or more each.
const matchesAtOnce = 4096

var errTooComplex = errors.New("the pattern is too complex for a text with so many matches; simplify it")

type linear struct {
	re *regexp.Regexp
	// resumed matches any one character and then re, as group 1. A search with it can start within a text, and
	// still see the character before, which ^ and \b depend on.
	resumed func() (*regexp.Regexp, error)
}

func newLinear(re *regexp.Regexp) linear {
	return linear{re, sync.OnceValues(func() (*regexp.Regexp, error) {
		tree, err := syntax.Parse(re.String(), syntax.Perl) // printing it again closes a \Q
		if err != nil {
			return nil, err
		}
		return regexp.Compile(`(?s:.)(` + tree.String() + `)`)
	})}
}

func (l linear) Matches(text []byte) (bool, error) { return l.re.Match(text), nil }
func (l linear) Find(text []byte) ([]int, error)   { return l.re.FindSubmatchIndex(text), nil }
func (l linear) Names() []string                   { return l.re.SubexpNames() }

func (l linear) Each(text []byte, more func([]int) bool) error {
	return l.each(text, matchesAtOnce, more)
}

func (l linear) each(text []byte, atOnce int, more func([]int) bool) error {
	matches := l.re.FindAllSubmatchIndex(text, atOnce)
	for _, match := range matches {
		if !more(match) {
			return nil
		}
	}
	if len(matches) < atOnce {
		return nil
	}
	return l.eachAfter(text, matches[atOnce-1], more)
}

// eachAfter finds the matches that follow last, one at a time. As in package regexp, an empty match just after
// another match does not count.
func (l linear) eachAfter(text []byte, last []int, more func([]int) bool) error {
	re, err := l.resumed()
	if err != nil {
		return errTooComplex
	}
	for {
		from := last[1]
		if last[0] == last[1] {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		}
		if from > len(text) {
			return nil
		}
		// The last byte of a longer character counts as a character, and like it is no letter or line end.
		match := re.FindSubmatchIndex(text[from-1:])
		if match == nil {
			return nil
		}
		match = match[2:]
		for i, offset := range match {
			if offset >= 0 {
				match[i] += from - 1
			}
		}
		if match[1] > last[1] && !more(match) {
			return nil
		}
		last = match
	}
}
