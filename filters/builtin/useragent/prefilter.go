package useragent

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// gram is a 16-bit hash of two or three bytes in a row, whatever their letter case.
type gram uint16

func gramOf(text []byte) gram {
	var packed uint32
	for _, c := range text {
		packed = packed<<8 | uint32(c|0x20)
	}
	return gram(packed * 0x9E3779B1 >> 16)
}

// gramSet holds the grams of a text. It may seem to hold a few more.
type gramSet [1 << 16 / 64]uint64

func (set *gramSet) addAll(text []byte) {
	for start := range text {
		for end := start + 2; end <= min(start+3, len(text)); end++ {
			g := gramOf(text[start:end])
			set[g/64] |= 1 << (g % 64)
		}
	}
}

func (set *gramSet) has(g gram) bool { return set[g/64]&(1<<(g%64)) != 0 }

// requirement is what a text must have for an expression to match it. Checking it takes a few nanoseconds, and rules
// out nearly all expressions. Every text meets the zero value.
type requirement struct {
	grams   []gram          // all of these
	choices [][]requirement // and one from each of these lists
}

func (r *requirement) isZero() bool { return len(r.grams) == 0 && len(r.choices) == 0 }

func (r *requirement) metBy(set *gramSet) bool {
	for _, g := range r.grams {
		if !set.has(g) {
			return false
		}
	}
	for _, options := range r.choices {
		if !anyMetBy(options, set) {
			return false
		}
	}
	return true
}

func anyMetBy(options []requirement, set *gramSet) bool {
	for i := range options {
		if options[i].metBy(set) {
			return true
		}
	}
	return false
}

func requirementOf(expr *syntax.Regexp) (r requirement) {
	switch {
	case expr.Op == syntax.OpLiteral:
		r.grams = literalGrams(expr.Rune)
	case expr.Op == syntax.OpCapture, expr.Op == syntax.OpPlus, expr.Op == syntax.OpRepeat && expr.Min > 0:
		return requirementOf(expr.Sub[0])
	case expr.Op == syntax.OpConcat:
		for _, sub := range expr.Sub {
			part := requirementOf(sub)
			r.grams = append(r.grams, part.grams...)
			r.choices = append(r.choices, part.choices...)
		}
	case expr.Op == syntax.OpAlternate:
		var options []requirement
		for _, sub := range expr.Sub {
			option := requirementOf(sub)
			if option.isZero() {
				return requirement{}
			}
			options = append(options, option)
		}
		r.choices = append(r.choices, options)
	}
	return r
}

func literalGrams(letters []rune) (grams []gram) {
	if len(letters) < 2 || slices.Max(letters) > unicode.MaxASCII {
		return nil
	}
	text := []byte(string(letters))
	size := min(len(text), 3)
	for start := 0; start+size <= len(text); start++ {
		grams = append(grams, gramOf(text[start:start+size]))
	}
	return grams
}
