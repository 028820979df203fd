package regex

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"
)

const (
	// matchesAtOnce is the most matches to ask package regexp for. It holds them all, at 40 bytes or more each.
	matchesAtOnce = 4096
	// One search takes linear time, but a pattern such as a.*b|a reads to the end of the text for each match.
	// So the searches in one text may read it maxPasses times, and spareBytes more.
	maxPasses  = 8
	spareBytes = 16 << 20
)

var errTooComplex = errors.New("the pattern reads too far past each of its many matches; put a limit on its repeats, as in .{0,100}")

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
	atOnce := min(matchesAtOnce, 1+spareBytes/(1+len(text)))
	return l.each(text, atOnce, maxPasses*len(text)+spareBytes, more)
}

// each finds atOnce matches together, and the others one at a time, reading about budget bytes for them at most.
func (l linear) each(text []byte, atOnce, budget int, more func([]int) bool) error {
	matches := l.re.FindAllSubmatchIndex(text, atOnce)
	for _, match := range matches {
		if !more(match) {
			return nil
		}
	}
	if len(matches) < atOnce {
		return nil
	}
	return l.eachAfter(text, matches[atOnce-1], budget, more)
}

// eachAfter finds the matches that follow last, one at a time. As in package regexp, an empty match just after
// another match does not count.
func (l linear) eachAfter(text []byte, last []int, budget int, more func([]int) bool) error {
	re, err := l.resumed()
	if err != nil {
		return errTooComplex
	}
	reader := new(bytes.Reader)
	for budget > 0 {
		from := last[1]
		if last[0] == last[1] {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		}
		if from > len(text) {
			return nil
		}
		// The last byte of a longer character counts as a character, and like it is no letter or line end.
		reader.Reset(text[from-1:])
		match := re.FindReaderSubmatchIndex(reader)
		budget -= int(reader.Size()) - reader.Len()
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
	return errTooComplex
}
