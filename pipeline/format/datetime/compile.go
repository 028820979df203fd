package datetime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const jodaLetters = "GCyYxwMdDeEaHkhKmsSZz"

// maxSections bounds the optional sections of a pattern, since each one doubles the ways to read a text.
const maxSections = 4

// token is a run of one pattern letter or, with no count, one literal byte.
type token struct {
	letter  byte // in lower case, for a literal
	written byte // a literal as the pattern has it
	count   int
	quoted  bool
	packed  bool // a number follows at once, so this one has exactly count digits
	next    byte // the literal that follows, or 0
}

func (t token) numeric() bool {
	return t.count > 0 && (strings.IndexByte("CyYxwdDeHkhKmsS", t.letter) >= 0 || t.letter == 'M' && t.count < 3)
}

func (t token) isBracket(c byte) bool { return t.letter == c && !t.quoted }

// compile returns the ways to read a pattern, in the order to try them.
func compile(text, letters string, locale *Locale) (formats []format, err error) {
	tokens, err := tokenize(text, letters)
	if err != nil {
		return nil, err
	}
	if err := checkLetters(tokens); err != nil {
		return nil, err
	}
	// Joda reads brackets as they stand, and many logs have them. Only a text without them makes them sections.
	for _, choice := range append([][]token{tokens}, sectionChoices(tokens)...) {
		if checkLetters(choice) != nil {
			continue
		}
		exact := link(choice)
		formats = append(formats, &pattern{exact, locale})
		if greedy := widen(exact); !slices.Equal(greedy, exact) {
			formats = append(formats, &pattern{greedy, locale})
		}
	}
	return formats, nil
}

func tokenize(text, letters string) (tokens []token, err error) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "''"):
			tokens = append(tokens, token{letter: c, written: c})
			i++
		case c == '\'':
			quoted = !quoted
		case quoted || !isLetter(c):
			tokens = append(tokens, token{letter: lower(c), written: c, quoted: quoted})
		case strings.IndexByte(letters, c) < 0 || i > 0 && text[i-1] == '%':
			return nil, fmt.Errorf("%q is not understood here; write a pattern such as \"yyyy-MM-dd'T'HH:mm:ss.SSSZ\", with "+
				"other letters in single quotes, or one of ISO8601, RFC3339, RFC1123, HTTPDATE, SYSLOG, TAI64N, UNIX, "+
				"UNIX_MS, UNIX_US and UNIX_NS", c)
		default:
			count := len(text[i:]) - len(strings.TrimLeft(text[i:], string(c)))
			tokens = append(tokens, token{letter: c, count: count})
			i += count - 1
		}
	}
	if quoted {
		return nil, errors.New("a quote is not closed; add one, or write '' for a literal quote")
	}
	return tokens, nil
}

// checkLetters finds the slips that would give wrong dates in silence.
func checkLetters(tokens []token) error {
	seen := map[byte]bool{}
	for _, t := range tokens {
		if t.count > 0 {
			seen[t.letter] = true
		}
	}
	switch {
	case len(seen) == 0:
		return errors.New(`it has no letters; write a pattern such as "yyyy-MM-dd HH:mm:ss"`)
	case seen['D'] && seen['M']:
		return errors.New("the letter D is the day of the year; write dd for the day of the month")
	case seen['d'] && !seen['M']:
		return errors.New("it has a day but no month; the month is MM, and mm is the minute")
	}
	return nil
}

// sectionChoices returns the pattern with and without each part in brackets, the fullest first.
func sectionChoices(tokens []token) [][]token {
	sections := 0
	for _, t := range tokens {
		if t.isBracket('[') {
			sections++
		}
	}
	if sections == 0 || sections > maxSections {
		return nil
	}
	return expandSections(tokens)
}

// expandSections returns nil if a bracket has no partner.
func expandSections(tokens []token) [][]token {
	var starts []int
	for i, t := range tokens {
		switch {
		case t.isBracket('['):
			starts = append(starts, i)
		case t.isBracket(']') && len(starts) > 1:
			starts = starts[:len(starts)-1]
		case t.isBracket(']') && len(starts) == 1:
			before := tokens[:starts[0]]
			section := tokens[starts[0]+1 : i]
			after := tokens[i+1:]
			with := expandSections(slices.Concat(before, section, after))
			without := expandSections(slices.Concat(before, after))
			return append(with, without...)
		case t.isBracket(']'):
			return nil
		}
	}
	if len(starts) > 0 {
		return nil
	}
	return [][]token{tokens}
}

// link returns a copy in which each token knows what follows it.
func link(tokens []token) []token {
	tokens = slices.Clone(tokens)
	for i, next := range tokens[1:] {
		tokens[i].packed = next.numeric()
		if next.count == 0 {
			tokens[i].next = next.letter
		}
	}
	return tokens
}

// widen returns a copy in which a packed number takes all the digits that it can, as the H of "Hmm" does in 1030.
func widen(tokens []token) []token {
	tokens = slices.Clone(tokens)
	for i, t := range tokens {
		switch {
		case !t.packed || !t.numeric():
		case t.letter == 'D':
			tokens[i].count = max(t.count, 3)
		case strings.IndexByte("CwMdHkhKms", t.letter) >= 0:
			tokens[i].count = max(t.count, 2)
		}
	}
	return tokens
}
